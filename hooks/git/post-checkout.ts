import { wireWorktree } from '../../lib/install/worktree.ts';
import type { GitHook } from '../event.ts';

/** A new worktree has none of the files that git ignores, and so none of our private wiring. */
export const postCheckout: GitHook = (repo) => {
  wireWorktree(repo);
  return {};
};

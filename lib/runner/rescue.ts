import type { Attempt } from '../attempts/attempts.ts';
import { leftoverWork, stageAll } from '../attempts/save-work.ts';
import { commitTree } from '../git/commits.ts';
import { currentBranch, isAncestor, resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { git, NO_HOOKS, tryGit } from '../git/run.ts';
import { operationInProgress } from '../git/worktrees.ts';

/**
 * Brings a run's worktree back to its branch, if the agent left it elsewhere or halfway through a rebase or merge.
 * Gives the branch that keeps whatever did not fit there.
 */
export function rescue(checkout: Repo, { id, branch }: Attempt): string | undefined {
  const operation = operationInProgress(checkout);
  if (!operation && currentBranch(checkout) === branch) return undefined;
  const [head, tip] = ['HEAD', `refs/heads/${branch}`].map((name) => resolveCommit(checkout, name));
  if (!head) return undefined;
  if (!operation && (!tip || isAncestor(checkout, tip, head))) {
    git(checkout, [...NO_HOOKS, 'switch', '--quiet', '--force-create', branch]);
    return undefined;
  }
  const tree = stageAll(checkout, leftoverWork(checkout).leftOut);
  const commit = commitTree(checkout, tree, [head], `Keep what the attempt ${id} left unfinished`);
  const aside = `turnkeeper/rescued/${id}-${commit.slice(0, 7)}`;
  git(checkout, [...NO_HOOKS, 'branch', '--force', aside, commit]);
  // `git am` looks like a rebase.
  if (operation && tryGit(checkout, [...NO_HOOKS, operation, '--abort']).code)
    tryGit(checkout, [...NO_HOOKS, 'am', '--abort']);
  if (currentBranch(checkout) !== branch)
    git(checkout, [...NO_HOOKS, 'switch', '--quiet', '--discard-changes', branch]);
  return aside;
}

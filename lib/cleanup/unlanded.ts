import { attemptsOf } from '../attempts/attempts.ts';
import type { Item } from '../base/items.ts';
import { resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { readTrunk } from '../trunk/trunk.ts';
import { proveCommits } from './proof.ts';

/** Whether a branch is an attempt's, and lacks the proof that would let its worktree go. */
export function isUnlanded(repo: Repo, item: Item, branch: string): boolean {
  const attempt = attemptsOf(repo, item).findLast((each) => each.branch === branch);
  const head = attempt && resolveCommit(repo, `refs/heads/${branch}`);
  if (!attempt || !head) return false;
  const [blockers] = proveCommits(repo, readTrunk(repo), [
    { attempt, worktree: { path: attempt.checkout, branch, head } },
  ]);
  return blockers?.length !== 0;
}

import { fetchObjects } from '../arbiter/shared.ts';
import { type Attempt, attemptsOf, bindCheckout, saveAttempt } from '../attempts/attempts.ts';
import { cli } from '../base/cli.ts';
import { randomId } from '../base/ids.ts';
import type { Item } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { requireWritable } from '../git/writable.ts';
import { prepareCheckout, type Where } from './checkout.ts';
import type { Claimed } from './claim.ts';
import { readStanding } from './standing.ts';

/** Checks out an item's submitted commit on a branch of its own. It takes no lock. */
export async function claimReview(repo: Repo, item: Item, worktree: Where = true): Promise<Claimed> {
  requireWritable(repo);
  const { shared, board } = await readStanding(repo);
  const local = attemptsOf(repo, item).findLast(({ submitted }) => submitted);
  const { head, base } = board.record(item)?.submission ?? {
    head: local?.submitted,
    base: local?.submittedOn ?? local?.base,
  };
  if (!head || !base)
    throw new Refusal({
      reason: 'not-submitted',
      message: `Nothing is submitted for ${item.id}.`,
      next: cli('status'),
    });
  if (shared.remote) await fetchObjects(repo, shared.remote, [head]);
  const mark = randomId(8);
  const [id, branch, startedAt] = [`${item.entry}.${mark}`, `review/${item.entry}+${mark.slice(0, 4)}`, now()];
  const attempt: Attempt = {
    v: 1,
    id,
    item: item.id,
    branch,
    base,
    from: head,
    startedAt,
    checkout: '',
    state: 'review',
    submitted: head,
  };
  const checkout = await prepareCheckout(repo, attempt, { branch, tip: head, base }, worktree);
  bindCheckout(checkout, saveAttempt(repo, { ...attempt, checkout: checkout.cwd }));
  return {
    status: 'claimed',
    item: item.id,
    attempt: id,
    branch,
    checkout: checkout.cwd,
    base,
    startedAt,
    continued: false,
    answers: [],
  };
}

import type { Shared } from '../arbiter/shared.ts';
import {
  type Attempt,
  actingAttempt,
  attemptsOf,
  checkoutOf,
  itemOfAttempt,
  listAttempts,
} from '../attempts/attempts.ts';
import { endAttempt } from '../attempts/end.ts';
import { endJob, liveJob, readRunningJob } from '../attempts/jobs.ts';
import { saveWork } from '../attempts/save-work.ts';
import { writerBlocker } from '../attempts/writer.ts';
import { cli } from '../base/cli.ts';
import type { Item } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { itemKey, updateItem } from '../board/item-records.ts';
import { trySync } from '../board/sync.ts';
import { currentBranch } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { requireNoRebase } from '../git/worktrees.ts';
import { requireWritable } from '../git/writable.ts';
import { readNote } from '../handoff/check.ts';
import { type Holder, heldByAnother, listLocks, readHolders, releaseLock } from '../locks/locks.ts';
import { pushBranch, restoreBranch } from './branches.ts';
import { followNewArbiter, readSharedToWrite } from './carry-locks.ts';
import { namesake } from './claim.ts';

export interface Released {
  status: 'released' | 'requeued' | 'not-locked';
  item: string;
  /** The branch that the next claim continues. */
  branch?: string;
  /** Whom a requeue took it from. */
  holder?: Holder;
  leftOut?: string[];
}

export interface Ownership {
  shared: Shared;
  attempt: Attempt;
  /** False when the lock is already gone. */
  held: boolean;
}

/** The attempt that the caller acts as, unless someone else holds the item. */
export async function ownership(repo: Repo, item: Item, id?: string): Promise<Ownership> {
  requireWritable(repo);
  const attempt = actingAttempt(repo, item, id);
  const shared = await readSharedToWrite(repo);
  const locks = listLocks(repo, shared);
  const lock = locks.get(item.entry);
  if (lock && lock.oid !== attempt?.lock) throw await heldByAnother(repo, shared, item, lock.oid);
  if (attempt) return { shared, attempt, held: !!lock };
  throw new Refusal([notHolder(item), ...namesake(item, locks)]);
}

export const notHolder = ({ id }: Item) => ({
  reason: 'not-locked',
  message: `${id} is not claimed, by you or anyone.`,
  next: cli(`claim ${id}`),
});

/** Gives up the caller's own claim. Its branch is kept. */
export async function release(repo: Repo, item: Item, { attempt: id }: { attempt?: string } = {}): Promise<Released> {
  const owned = await ownership(repo, item, id);
  const { branch } = owned.attempt;
  if (owned.held && item.type === 'issue' && readNote(repo, item, `refs/heads/${branch}`)) {
    updateItem(repo, item, { resume: true });
    await trySync(repo, [itemKey(item)]);
  }
  await putDown(repo, owned, 'released');
  return { status: 'released', item: item.id, branch };
}

/** The branch goes to the arbiter first. If it cannot, the lock stays. */
export async function putDown(
  repo: Repo,
  { shared, attempt, held }: Ownership,
  outcome: NonNullable<Attempt['outcome']>,
): Promise<void> {
  if (held && attempt.branch) restoreBranch(repo, attempt);
  const pushed = held && attempt.branch ? await pushBranch(repo, shared, attempt) : attempt;
  if (held) await releaseLock(repo, shared, itemOfAttempt(attempt), attempt.lock as string);
  if (attempt.state !== 'ended' && attempt.state !== 'review')
    await followNewArbiter(repo, shared, endAttempt(repo, pushed, outcome));
}

/** Takes the lock from a holder that is dead, saving what it left on this machine. With `attempt`, only from that one. */
export async function requeue(repo: Repo, item: Item, { attempt: id }: { attempt?: string } = {}): Promise<Released> {
  requireWritable(repo);
  const shared = await readSharedToWrite(repo);
  const locks = listLocks(repo, shared);
  const lock = locks.get(item.entry);
  const attempt = id
    ? actingAttempt(repo, item, id)
    : lock
      ? listAttempts(repo, (entry) => entry === item.entry).find((each) => each.lock === lock.oid)
      : attemptsOf(repo, item).at(-1);
  const held = !!lock && (!id || lock.oid === attempt?.lock);
  const hint = lock || attempt ? [] : namesake(item, locks);
  if (hint.length) throw new Refusal(hint);
  const [holder] = held ? await readHolders(repo, shared, [lock.oid]) : [];
  let leftOut: string[] = [];
  if (attempt) {
    const checkout = attempt.state === 'ended' ? undefined : checkoutOf(repo, attempt);
    const running = liveJob(repo, attempt.id) && {
      reason: 'in-use',
      message: `${item.id} is being run right now. Stop that run instead.`,
    };
    const writer = (checkout && writerBlocker(checkout)) || running;
    if (writer) throw new Refusal(writer);
    if (checkout) requireNoRebase(repo, attempt.branch);
    if (checkout && currentBranch(checkout) === attempt.branch)
      ({ leftOut } = saveWork(checkout, { id: attempt.id, slug: item.slug, status: 'requeued' }));
    await putDown(repo, { shared, attempt, held }, 'requeued');
    const job = readRunningJob(repo, attempt.id);
    if (job) endJob(repo, job, { outcome: 'runner-died' });
  } else if (held) await releaseLock(repo, shared, item, lock.oid);
  return { status: held ? 'requeued' : 'not-locked', item: item.id, branch: attempt?.branch, holder, leftOut };
}

import { join } from 'node:path';
import { arbiterRefused, type Listing, LOCK_REF, listArbiter } from '../arbiter/remote.ts';
import { readShared, type Shared, swapShared } from '../arbiter/shared.ts';
import { type Attempt, itemOfAttempt } from '../attempts/attempts.ts';
import { recordLockPlace, strandedClaims } from '../attention/stranded.ts';
import { withMutex } from '../base/mutex.ts';
import { updateItem } from '../board/item-records.ts';
import { readRecord } from '../board/store.ts';
import { type Repo, readGitConfig } from '../git/repo.ts';
import { heldByAnother, listLocks, lockRef, releaseLock } from '../locks/locks.ts';
import { cloneFacts } from '../trunk/clone-facts.ts';
import { pushBranch } from './branches.ts';

/** `readShared` for a command that acts on a lock. */
export async function readSharedToWrite(repo: Repo): Promise<Shared> {
  const shared = await readShared(repo);
  await carryLocks(repo, shared);
  return shared;
}

/** Takes this clone's locks along to where locks are kept now. Gives the items that someone else holds there. */
export async function carryLocks(repo: Repo, shared: Shared): Promise<string[]> {
  const stranded = strandedClaims(repo, shared);
  if (stranded && !stranded.was) recordLockPlace(repo, shared);
  if (!stranded?.was) return [];
  return withMutex(mutexOf(repo), async () => {
    // Another process may have just done it.
    if (shared.remote) shared.remoteRefs = withLocksOf(await listArbiter(repo, shared.remote), shared);
    return carry(repo, shared);
  });
}

/** After a change to a lock in this clone, repeats it on an arbiter that was named meanwhile. It can lose there. */
export async function followNewArbiter(repo: Repo, before: Shared, attempt: Attempt): Promise<void> {
  if (before.remote || !cloneFacts(repo).hasArbiter) return;
  readGitConfig(repo);
  await withMutex(mutexOf(repo), async () => {
    const [shared, item] = [await readShared(repo), itemOfAttempt(attempt)];
    const held = listLocks(repo, shared).get(item.entry)?.oid;
    if (attempt.state === 'ended')
      return held && held === attempt.lock ? releaseLock(repo, shared, item, held) : undefined;
    recordLockPlace(repo, before);
    await carry(repo, shared);
    const winner = listLocks(repo, await readShared(repo)).get(item.entry)?.oid;
    if (winner && winner !== attempt.lock) throw await heldByAnother(repo, shared, item, winner);
  });
}

/** The other refs stay as the caller read them. */
function withLocksOf(fresh: Listing, { remoteRefs = new Map() }: Shared): Map<string, string> {
  const locks = (refs: Map<string, string>, wanted: boolean) =>
    [...refs].filter(([ref]) => LOCK_REF.test(ref) === wanted);
  return new Map([...locks(remoteRefs, false), ...locks(fresh.refs, true)]);
}

const mutexOf = (repo: Repo) => join(repo.stateDir, 'carrying.mutex');

async function carry(repo: Repo, shared: Shared): Promise<string[]> {
  const stranded = strandedClaims(repo, shared);
  if (!stranded) return [];
  const { was, attempts } = stranded;
  const held = attempts.map((attempt) => ({ item: itemOfAttempt(attempt), oid: attempt.lock as string }));
  const swaps = held.map(({ item, oid }) => ({ ref: lockRef(shared, item), from: undefined, to: oid }));
  const outcomes = await swapShared(repo, shared, swaps);
  for (const [index, { ref, to }] of swaps.entries()) {
    const outcome = outcomes[index];
    if (outcome?.status === 'refused') throw arbiterRefused(shared.remote ?? '', `the lock ${ref}`, outcome.why);
    if (outcome?.status === 'done') shared.remoteRefs?.set(ref, to);
  }
  // Nothing is pushed to a remote that is no longer named.
  if (was && (!was.remote || was.remote === shared.remote)) {
    const old = held.map(({ item, oid }) => ({ ref: was.prefix + item.entry, from: oid, to: undefined }));
    await swapShared(repo, { ...shared, remote: was.remote }, old);
    for (const { ref, from } of was.remote ? old : [])
      if (shared.remoteRefs?.get(ref) === from) shared.remoteRefs?.delete(ref);
  }
  recordLockPlace(repo, shared);
  // This clone's last sight of the arbiter must include them.
  if (shared.remote && swaps.length) await listArbiter(repo, shared.remote);
  // Other clones need a submission's commit to tell when it is merged.
  for (const [index, attempt] of attempts.entries())
    if (attempt.submitted && outcomes[index]?.status === 'done')
      await pushBranch(repo, shared, attempt).catch(() => {});
  const lost = attempts.filter((_, index) => outcomes[index]?.status === 'lost');
  // Sent to the arbiter, it would take the place of the winner's.
  for (const attempt of lost.filter(({ submitted }) => submitted))
    if (readRecord(repo, 'item', itemOfAttempt(attempt).entry)?.submission?.lock === attempt.lock)
      updateItem(repo, itemOfAttempt(attempt), { submission: undefined });
  return lost.map(({ item }) => item);
}

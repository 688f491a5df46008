import { arbiterRefused, listArbiter } from '../arbiter/remote.ts';
import { readShared, type Shared, swapShared } from '../arbiter/shared.ts';
import { itemOfAttempt } from '../attempts/attempts.ts';
import { recordLockPlace, strandedClaims } from '../attention/stranded.ts';
import type { Repo } from '../git/repo.ts';
import { lockRef } from '../locks/locks.ts';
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
  return attempts.filter((_, index) => outcomes[index]?.status === 'lost').map(({ item }) => item);
}

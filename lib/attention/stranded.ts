import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Shared } from '../arbiter/shared.ts';
import { type Attempt, itemOfAttempt, listAttempts } from '../attempts/attempts.ts';
import { listRefs } from '../git/refs.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { type Lock, lastListed, listLocks, lockRef, prefixOf } from '../locks/locks.ts';
import { lazily, type Parsed, readJson, v1, writeJson } from '../records/json.ts';

// Naming or dropping an arbiter, or changing `lockNamespace`, changes where locks are kept. Open claims must follow.

const placeSchema = lazily(() => z.object({ v: v1(), remote: z.optional(z.string()), prefix: z.string() }));

type LockPlace = Parsed<typeof placeSchema>;

const placeFile = (repo: Repo) => join(repo.stateDir, 'lock-place.json');

const placeOf = (shared: Shared): LockPlace => ({ v: 1, remote: shared.remote, prefix: prefixOf(shared) });

export const recordLockPlace = (repo: Repo, shared: Shared): void => writeJson(placeFile(repo), placeOf(shared));

/** This clone's claims whose locks are still in the place that `was`. Undefined when the place on record is right. */
export function strandedClaims(repo: Repo, shared: Shared): { was?: LockPlace; attempts: Attempt[] } | undefined {
  const [was, now] = [readJson(placeSchema, placeFile(repo)), placeOf(shared)];
  if (!was) return { attempts: [] };
  if (was.remote === now.remote && was.prefix === now.prefix) return undefined;
  const old = locksAt(repo, shared, was);
  // Another clone may have released a lock without this one's records knowing.
  const isHeld = (attempt: Attempt) => !old || old.get(was.prefix + itemOfAttempt(attempt).entry) === attempt.lock;
  return {
    was,
    attempts: listAttempts(repo).filter((each) => ['active', 'submitted'].includes(each.state) && isHeld(each)),
  };
}

/** What the old place holds. Undefined for another remote, which is not asked. */
function locksAt(repo: Repo, shared: Shared, { remote, prefix }: LockPlace): Map<string, string> | undefined {
  if (!remote) return listRefs(repo, [prefix]);
  if (!shared.remote) return lastListed(repo);
  // A remote that is no longer there was renamed.
  return remote === shared.remote || !gitConfig(repo, `remote.${remote}.url`) ? shared.remoteRefs : undefined;
}

/** Every lock, with those of this clone that have yet to be taken along. */
export function listAllLocks(repo: Repo, shared: Shared): Map<string, Lock> {
  const stranded = (strandedClaims(repo, shared)?.attempts ?? []).map((attempt): [string, Lock] => {
    const item = itemOfAttempt(attempt);
    return [item.entry, { entry: item.entry, item, ref: lockRef(shared, item), oid: attempt.lock as string }];
  });
  return new Map([...stranded, ...listLocks(repo, shared)]);
}

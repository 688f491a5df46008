import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Shared } from '../arbiter/shared.ts';
import { type Attempt, itemOfAttempt, listAttempts } from '../attempts/attempts.ts';
import type { Repo } from '../git/repo.ts';
import { type Lock, listLocks, lockRef, prefixOf } from '../locks/locks.ts';
import { readJson, v1, writeJson } from '../records/json.ts';

// Naming or dropping an arbiter, or changing `lockNamespace`, changes where locks are kept. Open claims must follow.

const placeSchema = z.lazy(() => z.object({ v: v1, remote: z.optional(z.string()), prefix: z.string() }));

type LockPlace = z.infer<typeof placeSchema>;

const placeFile = (repo: Repo) => join(repo.stateDir, 'lock-place.json');

const placeOf = (shared: Shared): LockPlace => ({ v: 1, remote: shared.remote, prefix: prefixOf(shared) });

export const recordLockPlace = (repo: Repo, shared: Shared): void => writeJson(placeFile(repo), placeOf(shared));

/** This clone's claims whose locks are still in the place that `was`. Undefined when the place on record is right. */
export function strandedClaims(repo: Repo, shared: Shared): { was?: LockPlace; attempts: Attempt[] } | undefined {
  const [was, now] = [readJson(placeSchema, placeFile(repo)), placeOf(shared)];
  if (!was) return { attempts: [] };
  if (was.remote === now.remote && was.prefix === now.prefix) return undefined;
  return { was, attempts: listAttempts(repo).filter(({ state }) => state === 'active' || state === 'submitted') };
}

/** Every lock, with those of this clone that have yet to be taken along. */
export function listAllLocks(repo: Repo, shared: Shared): Map<string, Lock> {
  const stranded = (strandedClaims(repo, shared)?.attempts ?? []).map((attempt): [string, Lock] => {
    const item = itemOfAttempt(attempt);
    return [item.entry, { entry: item.entry, item, ref: lockRef(shared, item), oid: attempt.lock as string }];
  });
  return new Map([...stranded, ...listLocks(repo, shared)]);
}

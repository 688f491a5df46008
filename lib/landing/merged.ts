import { type Attempt, itemOfAttempt } from '../attempts/attempts.ts';
import { now } from '../base/time.ts';
import { listRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import type { Trunk } from '../trunk/trunk.ts';
import { findCarriers } from './accept.ts';
import { saveLanded } from './records.ts';

/** Records the finished attempts whose work the trunk holds: their branch as it is now, or else what they submitted. */
export function recordMerged(repo: Repo, trunk: Trunk, attempts: Attempt[]): void {
  if (attempts.length === 0) return;
  const branches = listRefs(repo, ['refs/heads/work/']);
  const headsOf = ({ branch, base, submitted }: Attempt) =>
    [branches.get(`refs/heads/${branch}`), submitted].filter((oid): oid is string => !!oid && oid !== base);
  const carriers = findCarriers(repo, attempts.flatMap(headsOf), trunk.tips);
  for (const attempt of attempts) {
    const submitted = headsOf(attempt).find((oid) => carriers.has(oid));
    if (!submitted) continue;
    const carrier = carriers.get(submitted) as string;
    const { item, id } = attempt;
    saveLanded(repo, itemOfAttempt(attempt), {
      item,
      attempt: id,
      submitted,
      carrier,
      onto: trunk.name,
      how: 'merged',
      at: now(),
    });
  }
}

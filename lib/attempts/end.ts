import { join } from 'node:path';
import { listFolder, readText, removeFile, writeAtomic } from '../base/files.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { type Attempt, entryOfAttempt, saveAttempt } from './attempts.ts';

// An index of attempts that stopped with something left to do, so that a turn end need not read every attempt.
const index = (repo: Repo) => join(repo.stateDir, 'unfinished');

export const markUnfinished = (repo: Repo, { id, branch }: Attempt): void => writeAtomic(join(index(repo), id), branch);

/** Records that an attempt's lock is gone. */
export function endAttempt(repo: Repo, attempt: Attempt, outcome: NonNullable<Attempt['outcome']>): Attempt {
  if (outcome !== 'finished') markUnfinished(repo, attempt);
  return saveAttempt(repo, { ...attempt, state: 'ended', endedAt: now(), outcome });
}

export const listUnfinished = (repo: Repo): { id: string; branch: string }[] =>
  listFolder(index(repo)).map((id) => ({ id, branch: readText(join(index(repo), id)) ?? '' }));

export function forgetUnfinished(repo: Repo, settled: (entry: string, id: string) => boolean): void {
  for (const id of listFolder(index(repo))) if (settled(entryOfAttempt(id), id)) removeFile(join(index(repo), id));
}

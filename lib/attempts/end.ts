import { join } from 'node:path';
import { listFolder, removeFile, writeAtomic } from '../base/files.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { type Attempt, readAttempt, saveAttempt } from './attempts.ts';

// An index of the attempts that ended with their item unfinished, so that a turn end need not read every attempt.
const index = (repo: Repo) => join(repo.stateDir, 'unfinished');

/** Records that an attempt's lock is gone. */
export function endAttempt(repo: Repo, attempt: Attempt, outcome: NonNullable<Attempt['outcome']>): Attempt {
  if (outcome !== 'finished') writeAtomic(join(index(repo), attempt.id), '');
  return saveAttempt(repo, { ...attempt, state: 'ended', endedAt: now(), outcome });
}

/** The latest attempt of each item that was put down unfinished and has not been taken up here since. */
export const unfinishedAttempts = (repo: Repo): Attempt[] =>
  listFolder(index(repo)).flatMap((id) => readAttempt(repo, id) ?? []);

export function forgetUnfinished(repo: Repo, settled: (entry: string) => boolean): void {
  for (const id of listFolder(index(repo))) if (settled(id.replace(/\.\w+$/, ''))) removeFile(join(index(repo), id));
}

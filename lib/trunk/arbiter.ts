import { statSync } from 'node:fs';
import { join } from 'node:path';
import { gitConfig, type Repo } from '../git/repo.ts';
import { gitOrNo } from '../git/run.ts';
import { remembered } from '../records/cache.ts';

export const ARBITER = 'turnkeeper.arbiter';

/** The remote that settles races for this clone. Only git's local settings can name one. */
export const arbiterOf = (repo: Repo): string | undefined => gitConfig(repo, ARBITER) || undefined;

/** Spares a hook the git process, for as long as the clone's settings file stays as it was. */
export function hasArbiter(repo: Repo): boolean {
  const { ino, size, ctimeMs } = statSync(join(repo.commonDir, 'config'));
  // Asked afresh, since a process that runs for long may have read the settings before they changed.
  return remembered(
    repo,
    'has-arbiter',
    `${ino} ${size} ${ctimeMs}`,
    () => !!gitOrNo(repo, ['config', '--get', ARBITER]),
  );
}

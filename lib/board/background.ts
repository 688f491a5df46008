import { statSync } from 'node:fs';
import { join } from 'node:path';
import { contactFile } from '../arbiter/remote.ts';
import { quietly, writeAtomic } from '../base/files.ts';
import { childProcess } from '../base/processes.ts';
import { SECOND } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { cloneFacts } from '../trunk/clone-facts.ts';

const PAUSE = 30 * SECOND;

/** Starts `sync` and does not wait for it. Unless it is `urgent`, one start serves for half a minute. */
export function syncInBackground(repo: Repo, { urgent = false, args = [] as string[] } = {}): void {
  const started = join(repo.stateDir, 'sync-started');
  const modified = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  quietly(() => {
    if (!modified(contactFile(repo)) || !cloneFacts(repo).hasArbiter) return;
    if (!urgent && Math.abs(Date.now() - (modified(started) ?? 0)) < PAUSE) return;
    writeAtomic(started, '');
    const env = { ...repo.env, TURNKEEPER_JOB: undefined, GIT_INDEX_FILE: undefined };
    childProcess()
      .spawn(join(repo.stateDir, 'bin/turnkeeper'), ['sync', ...args], {
        cwd: repo.cwd,
        env,
        detached: true,
        stdio: 'ignore',
      })
      .on('error', () => {})
      .unref();
  });
}

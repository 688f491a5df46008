import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Repo, readGitConfig } from '../git/repo.ts';
import { remembered } from '../records/cache.ts';
import { ARBITER } from './arbiter.ts';

export const RECORDED_TRUNK = 'turnkeeper.trunk';

export interface CloneFacts {
  hasArbiter: boolean;
  /** The trunk's name, where it once had to be guessed. */
  recordedTrunk?: string;
  onlyRemote?: string;
}

/** What hooks need of git's settings. It starts no git for as long as the clone's settings file stays as it was. */
export function cloneFacts(repo: Repo): CloneFacts {
  const { ino, size, ctimeMs } = statSync(join(repo.commonDir, 'config'));
  return remembered(repo, 'clone-facts', `${ino} ${size} ${ctimeMs}`, () => {
    // Read afresh, since a process that runs for long may have seen the settings before they changed.
    const config = readGitConfig(repo);
    const remotes = [...config.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
    return {
      hasArbiter: !!config.get(ARBITER),
      recordedTrunk: config.get(RECORDED_TRUNK),
      onlyRemote: remotes.length === 1 ? remotes[0] : undefined,
    };
  });
}

import { mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../lib/base/files.ts';
import { fingerprint } from '../lib/base/ids.ts';
import type { Repo } from '../lib/git/repo.ts';
import type { AgentEvent } from './event.ts';

/**
 * A harness may run our line from two files: private and shared, or Claude's and its own. Whichever fires first
 * handles that kind of event for the turn. A link is made with its content in one step, so only one can be first.
 */
export function isFirstFiring({ stateDir }: Repo, { via, session, kind, cwd }: AgentEvent): boolean {
  if (!via || kind === 'pre-tool') return true;
  const link = join(stateDir, 'firings', fingerprint(`${session} ${kind} ${via.turn} ${cwd}`));
  quietly(() => {
    mkdirSync(join(stateDir, 'firings'), { recursive: true });
    symlinkSync(via.file, link);
  });
  return (quietly(() => readlinkSync(link)) ?? via.file) === via.file;
}

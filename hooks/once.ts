import { mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { quietly, readText, removeFile } from '../lib/base/files.ts';
import { fingerprint } from '../lib/base/ids.ts';
import type { Repo } from '../lib/git/repo.ts';
import { checkoutRoots } from '../lib/git/worktrees.ts';
import type { AgentEvent } from './event.ts';

/**
 * A harness may run our line from two files: private and shared, or Claude's and its own. Whichever fires first
 * handles that kind of event for the turn. A link is made with its content in one step, so only one can be first.
 */
export function isFirstFiring(repo: Repo, event: AgentEvent): boolean {
  const { via, session, kind, cwd, project } = event;
  if (!via || kind === 'pre-tool') return true;
  const link = join(repo.stateDir, 'firings', fingerprint(`${session} ${kind} ${via.turn} ${cwd}`));
  quietly(() => {
    mkdirSync(join(repo.stateDir, 'firings'), { recursive: true });
    symlinkSync(via.file, link);
  });
  const first = quietly(() => readlinkSync(link)) ?? via.file;
  if (first === via.file) return true;
  // Where turns have no id, the first file keeps its place for the session, and a change of branch may take it away.
  // A worktree that Claude Code makes for itself reads the private file of the checkout where it was started.
  const roots = [repo.cwd, project ?? cwd, ...(first.endsWith('.shared') ? [] : checkoutRoots(repo))];
  const isThere = roots.some((root) => readText(join(root, via.pathOf(first)))?.includes('/turnkeeper'));
  return !isThere && removeFile(link) && isFirstFiring(repo, event);
}

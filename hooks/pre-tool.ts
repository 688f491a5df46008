import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeBlocker } from '../lib/base/refusal.ts';
import { guard } from '../lib/guard/guard.ts';
import { ONLY_OURS } from '../lib/install/hook-line.ts';
import { pathDown } from '../lib/outbox/places.ts';
import type { Hook } from './event.ts';

/** Denies what would get round the contract. It never allows, so the harness still asks whatever it would have. */
export const preTool: Hook<'pre-tool'> = async (repo, event) => {
  const { command, paths, cwd, role, hooksOff, subagent } = event;
  const { blockers, runsHooks, programs } = await guard(repo, { command, paths, cwd, worker: role === 'worker' });
  if (blockers[0]) return { block: `turnkeeper denied this. ${describeBlocker(blockers[0])}` };
  // `git clean` and `rm` would take an outbox along.
  if (
    /\b(clean|rm|stash)\b/.test(command ?? '') &&
    pathDown(repo.cwd).some((path) => existsSync(join(path, '.turnkeeper')))
  )
    await (await import('../lib/work/outboxes.ts')).publishOutboxes(repo).catch(() => {});
  const gitHooks = hooksOff && runsHooks ? join(repo.stateDir, ONLY_OURS) : undefined;
  if (subagent || !existsSync(join(repo.stateDir, 'due'))) return { gitHooks };
  return { gitHooks, ...(await (await import('./deadline.ts')).deadlineNotice(repo, programs)) };
};

import { existsSync } from 'node:fs';
import { roleOf } from '../lib/base/caller.ts';
import { quietly } from '../lib/base/files.ts';
import { plain } from '../lib/base/text.ts';
import { openRepo, type Repo } from '../lib/git/repo.ts';
import { crashNotice, HOME } from './crash.ts';
import type { AgentEvent, Hook, Moment, Verdict } from './event.ts';
import { isFirstFiring } from './once.ts';

/** Each loads on use, since a tool call should not pay for what a turn end needs. */
const HOOKS: { [Kind in Moment['kind']]: () => Promise<Hook<Kind>> } = {
  'session-start': async () => (await import('./session-start.ts')).sessionStart,
  prompt: async () => (await import('./prompt.ts')).prompt,
  'pre-tool': async () => (await import('./pre-tool.ts')).preTool,
  stop: async () => (await import('./stop.ts')).stop,
  reply: async () => (await import('./notices.ts')).reply,
  compacting: async () => (await import('./notices.ts')).compacting,
  question: async () => (await import('./notices.ts')).question,
  'question-answered': async () => (await import('./notices.ts')).noLongerWaiting,
  'session-end': async () => (await import('./notices.ts')).noLongerWaiting,
};

/** Runs the hook for an event from any harness. It never throws, because a fault of ours must not trap anyone. */
export async function handle(event: AgentEvent, env = process.env): Promise<Verdict> {
  try {
    const repo = findRepo(event, env);
    if (!isFirstFiring(repo, event)) return {};
    const role = event.subagent && event.kind !== 'pre-tool' ? 'subagent' : roleOf(env, event.unattended);
    const hook = (await HOOKS[event.kind]()) as Hook<Moment['kind']>;
    const { block, context, human, ...rest } =
      role === 'subagent' ? ({} as Verdict) : await hook(repo, { ...event, role });
    return { ...rest, block: block && plain(block), context: context && plain(context), human: human && plain(human) };
  } catch (error) {
    return { human: crashNotice(error) };
  }
}

/** For a plugin, which stays loaded after `uninstall` has removed its file. */
export const handleWhileInstalled = async (event: AgentEvent): Promise<Verdict> =>
  existsSync(HOME) && !existsSync(__dirname) ? { pinned: [] } : handle(event);

/** The agent may have wandered out of the repository, or into another one. */
function findRepo({ cwd, project }: AgentEvent, env: NodeJS.ProcessEnv): Repo {
  if (!project || project === cwd) return openRepo(cwd, { env });
  const here = quietly(() => openRepo(cwd, { env }));
  return here?.stateDir === HOME ? here : openRepo(project, { env });
}

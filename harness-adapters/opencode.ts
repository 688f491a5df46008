import { resolve } from 'node:path';
import type { Moment, Verdict } from '../hooks/event.ts';
import { handle } from '../hooks/handle.ts';
import { randomId } from '../lib/base/ids.ts';
import type { Adapter } from './support/adapter.ts';
import { listOf, objectOf, type Payload, questionText, textOf, toolMoment } from './support/payload.ts';
import { pluginFile } from './support/plugin-file.ts';

export const opencode: Adapter = {
  name: 'opencode',
  program: 'opencode',
  folder: '.opencode',
  wiring: () => ({
    harness: 'opencode',
    path: '.opencode/plugins/turnkeeper.js',
    text: pluginFile('opencode', 'export const Turnkeeper =', 'host.directory'),
  }),
};

type Call = (request: { path: { id: string }; body?: Payload }) => Promise<{ data?: unknown }>;

interface Host {
  directory: string;
  client: {
    session: Record<'get' | 'prompt' | 'promptAsync', Call>;
    tui: { showToast(request: { body: Payload }): Promise<unknown> };
  };
}

interface Session {
  subagent: boolean;
  digest?: string;
  /** The agent and model of the last prompt. A message sent without them would leave plan mode. */
  mode: Payload;
  /** What the agent has said since the last prompt or block. Undefined when no turn is under way. */
  said?: string[];
}

export function openCodePlugin({ client, directory }: Host) {
  const headless = process.argv.includes('run');
  const sessions = new Map<string, Session>();
  const ours = new Set<string>();
  const fire = (session: string, moment: Moment, cwd = directory): Promise<Verdict> =>
    handle({
      session,
      cwd,
      project: directory,
      subagent: !!sessions.get(session)?.subagent,
      unattended: headless,
      ...moment,
    });

  /** A resumed session sends no event, so a session starts when it is first heard of. */
  async function open(id: string): Promise<Session> {
    const known = sessions.get(id);
    if (known) return known;
    const session: Session = {
      subagent: !!objectOf((await client.session.get({ path: { id } })).data).parentID,
      mode: {},
    };
    sessions.set(id, session);
    session.digest = (await fire(id, { kind: 'session-start' })).context;
    return session;
  }

  async function endTurn(id: string): Promise<void> {
    const session = sessions.get(id);
    if (!session?.said) return;
    const reply = session.said.join('\n\n');
    session.said = undefined;
    const { block, human } = await fire(id, { kind: 'stop', reply });
    const send = (how: 'prompt' | 'promptAsync', text: string, part: Payload, noReply: boolean) =>
      ours.add(text) &&
      client.session[how]({
        path: { id },
        body: { ...session.mode, noReply, parts: [{ type: 'text', text, ...part }] },
      });
    if (block) {
      session.said = [];
      // `opencode run` exits at idle. A message stored before its loop ends makes it go round once more.
      await send(headless ? 'prompt' : 'promptAsync', block, { synthetic: true }, headless);
    } else if (human && headless) console.error(human);
    else if (human?.includes('\n')) await send('prompt', human, { ignored: true }, true);
    else if (human) await client.tui.showToast({ body: { message: human, variant: 'info' } });
  }

  /** An exception in a hook would deny the tool or fail the run. */
  const safely =
    <Result>(hook: (input: Payload, output: Payload) => Promise<Result> | Result) =>
    async (input: unknown, output: unknown): Promise<Result | undefined> => {
      try {
        return await hook(objectOf(input), objectOf(output));
      } catch {
        return undefined;
      }
    };

  const judgeTool = safely(async ({ tool, sessionID }, { args }) => {
    const moment: Moment | undefined =
      tool === 'question' ? { kind: 'question', text: questionText(args) } : toolMoment(String(tool), args);
    return (
      moment && (await fire(String(sessionID), moment, resolve(directory, textOf(objectOf(args).workdir) ?? '.'))).block
    );
  });

  return {
    event: safely(async ({ event }) => {
      const { type, properties } = objectOf(event);
      const { sessionID, part } = objectOf(properties);
      const id = String(sessionID ?? objectOf(part).sessionID);
      const session = sessions.get(id);
      const isLastStep =
        type === 'message.part.updated' && objectOf(part).type === 'step-finish' && objectOf(part).reason === 'stop';
      // After Esc or an API error the idle event still comes, twice.
      if (type === 'session.error' && session) session.said = undefined;
      if (headless ? isLastStep : type === 'session.idle') await endTurn(id);
      if (type === 'session.compacted' && session) session.digest = (await fire(id, { kind: 'session-start' })).context;
      if (type === 'question.rejected') await fire(id, { kind: 'question-answered' });
      if (type === 'session.deleted') await fire(id, { kind: 'session-end' });
    }),
    'chat.message': safely(async ({ sessionID }, { message, parts }) => {
      const prompt = listOf(parts)
        .flatMap(({ text }) => textOf(text) ?? [])
        .join('\n');
      if (ours.delete(prompt)) return;
      const { id: messageID, agent, model } = objectOf(message);
      Object.assign(await open(String(sessionID)), { mode: { agent, model }, said: [] });
      const { context: text } = await fire(String(sessionID), { kind: 'prompt', prompt });
      const id = `${textOf(listOf(parts).at(-1)?.id)?.slice(0, 16) ?? 'prt_'}z${randomId(13)}`;
      if (text && Array.isArray(parts)) parts.push({ id, sessionID, messageID, type: 'text', text, synthetic: true });
    }),
    'experimental.chat.system.transform': safely(({ sessionID }, { system }) => {
      const digest = sessions.get(String(sessionID))?.digest;
      if (digest && Array.isArray(system)) system.push(digest);
    }),
    'experimental.text.complete': safely(
      ({ sessionID }, { text }) => void sessions.get(String(sessionID))?.said?.push(textOf(text) ?? ''),
    ),
    'shell.env': safely(
      ({ sessionID }, { env }) => void (sessionID && Object.assign(objectOf(env), { TURNKEEPER_SESSION: sessionID })),
    ),
    async 'tool.execute.before'(input: unknown, output: unknown) {
      const denial = await judgeTool(input, output);
      if (denial) throw new Error(denial);
    },
    'tool.execute.after': safely(({ tool, sessionID }) =>
      tool === 'question' ? fire(String(sessionID), { kind: 'question-answered' }) : undefined,
    ),
    dispose: safely(() => Promise.all([...sessions.keys()].map((id) => fire(id, { kind: 'session-end' })))),
  };
}

import { resolve } from 'node:path';
import type { Moment, Verdict } from '../hooks/event.ts';
import { handleWhileInstalled } from '../hooks/handle.ts';
import { randomId } from '../lib/base/ids.ts';
import { joined } from '../lib/base/text.ts';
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
  /** The session that the human talks to. What a subagent asks is that session's to relay. */
  root: string;
  needsDigest: boolean;
  /** After a compaction it goes with each request, until a prompt can carry it. */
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
  const rootOf = (id: unknown): string => sessions.get(String(id))?.root ?? String(id);
  const toast = async (message: string) =>
    headless ? console.error(message) : client.tui.showToast({ body: { message, variant: 'info' } });

  async function fire(session: string, moment: Moment, cwd = directory): Promise<Verdict> {
    // The human is asked in a subagent's question tool as in any other.
    const subagent = rootOf(session) !== session && !/^question|^session-end/.test(moment.kind);
    const verdict = await handleWhileInstalled({
      session,
      cwd,
      project: directory,
      subagent,
      unattended: headless,
      ...moment,
    });
    if (verdict.human && moment.kind !== 'stop') toast(verdict.human).catch(() => {});
    return verdict;
  }

  /** A resumed session sends no event, so a session starts when it is first heard of. */
  async function open(id: string): Promise<Session> {
    const known = sessions.get(id);
    if (known) return known;
    const parent = textOf(objectOf((await client.session.get({ path: { id } })).data).parentID);
    const session: Session = { root: parent ? rootOf(parent) : id, mode: {}, needsDigest: true };
    sessions.set(id, session);
    return session;
  }

  /** It is made only when the model is about to read it, since it counts answers as told. */
  async function digestOf(id: string): Promise<string | undefined> {
    const session = sessions.get(id);
    if (!session?.needsDigest) return session?.digest;
    session.needsDigest = false;
    session.digest = (await fire(id, { kind: 'session-start' })).context;
    return session.digest;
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
    } else if (human?.includes('\n') && !headless) await send('prompt', human, { ignored: true }, true);
    else if (human) await toast(human);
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
      if (type === 'session.compacted' && session) session.needsDigest = true;
      if (type === 'question.rejected' || (type === 'session.idle' && rootOf(id) !== id))
        await fire(id, { kind: 'question-answered' });
      if (type === 'session.deleted') await fire(id, { kind: 'session-end' });
    }),
    'chat.message': safely(async ({ sessionID }, { message, parts }) => {
      const prompt = listOf(parts)
        .flatMap(({ text }) => textOf(text) ?? [])
        .join('\n');
      if (ours.delete(prompt)) return;
      const { id: messageID, agent, model } = objectOf(message);
      const session = await open(String(sessionID));
      const digest = await digestOf(String(sessionID));
      Object.assign(session, { mode: { agent, model }, said: [], digest: undefined });
      const text = joined([digest, (await fire(String(sessionID), { kind: 'prompt', prompt })).context], '\n\n');
      const id = `${textOf(listOf(parts).at(-1)?.id)?.slice(0, 16) ?? 'prt_'}z${randomId(13)}`;
      if (text && Array.isArray(parts)) parts.push({ id, sessionID, messageID, type: 'text', text, synthetic: true });
    }),
    'experimental.chat.system.transform': safely(async ({ sessionID }, { system }) => {
      const digest = await digestOf(String(sessionID));
      if (digest && Array.isArray(system)) system.push(digest);
    }),
    'experimental.text.complete': safely(
      ({ sessionID }, { text }) => void sessions.get(String(sessionID))?.said?.push(textOf(text) ?? ''),
    ),
    'shell.env': safely(
      ({ sessionID }, { env }) =>
        void (sessionID && Object.assign(objectOf(env), { TURNKEEPER_SESSION: rootOf(sessionID) })),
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

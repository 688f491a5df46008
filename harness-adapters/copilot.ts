import { SECOND, sleep } from '../lib/base/time.ts';
import { NOT_INSTALLED } from '../lib/install/hook-line.ts';
import type { Adapter } from './support/adapter.ts';
import { type Events, entries, homeFile, json, withParents } from './support/entries.ts';
import { commonMoment, listOf, objectOf, originOf, type Payload, textOf } from './support/payload.ts';
import { recordsFromEnd, turnText } from './support/transcript.ts';

const QUESTION = 'AskUserQuestion';

// Spelled this way, its events come with Claude's field and tool names.
const EVENTS: Events = {
  SessionStart: ['session-start'],
  UserPromptSubmit: ['prompt'],
  PreToolUse: ['pre-tool'],
  PostToolUse: ['tool-done', QUESTION],
  Stop: ['stop'],
  PreCompact: ['compacting'],
  SessionEnd: ['session-end'],
};

const progress = (message: string | undefined) => (message ? json({ type: 'progress', message }) : '');

export const copilot: Adapter = {
  name: 'copilot',
  program: 'copilot',
  folder: '.copilot',
  wiring: () => ({
    harness: 'copilot',
    path: '.github/hooks/turnkeeper.json',
    top: { version: 1 },
    hooks: entries('copilot', EVENTS, {
      handler: { type: 'command', timeout: 30 },
      flat: true,
      hint: progress(NOT_INSTALLED),
    }),
  }),
  trust(root, env) {
    const settings = ['config.json', 'settings.json']
      .map((name) => homeFile(env, name, env.COPILOT_HOME ?? `${env.HOME}/.copilot`))
      .join();
    const allowed = [env.COPILOT_ALLOW_ALL, env.GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS].includes('true');
    return allowed || withParents(root).some((path) => settings.includes(JSON.stringify(path)))
      ? undefined
      : 'Trust the folder when `copilot` asks, or give `copilot -p` --trust-folder.';
  },
  protocol: {
    questionTool: QUESTION,
    recognises: (payload, env) =>
      'timestamp' in payload && (env.COPILOT_CLI === '1' || !('permission_mode' in payload)),
    async read(firing, payload) {
      const origin = originOf(payload);
      if (firing === 'stop')
        return { ...origin, kind: 'stop', reply: origin.subagent ? '' : await awaitReply(payload) };
      const moment = commonMoment(firing, payload, QUESTION);
      return moment && { ...origin, ...moment };
    },
    write({ block, context, human }, firing) {
      const specific = block
        ? { permissionDecision: 'deny', permissionDecisionReason: block }
        : context && { additionalContext: context };
      const answer =
        firing === 'pre-tool'
          ? { hookSpecificOutput: specific && { hookEventName: 'PreToolUse', ...specific } }
          : { decision: block && 'block', reason: block, additionalContext: context };
      return [progress(human), json(answer)].filter(Boolean).join('\n');
    },
  },
};

/** Its Stop has no reply, and its transcript lags. Judging an older reply would be worse than judging none. */
async function awaitReply(payload: Payload): Promise<string | undefined> {
  const path = textOf(payload.transcript_path);
  const records = () => recordsFromEnd(path, /"(user\.message|assistant\.message|hook\.(start|end))"/);
  const firedAt = Date.parse(textOf(payload.timestamp) ?? '') - 20;
  const end = Date.now() + 1.5 * SECOND;
  let state = progressOf(records(), firedAt);
  for (; path && state !== 'whole' && Date.now() < end; state = progressOf(records(), firedAt)) await sleep(5);
  if (state === 'behind') return undefined;
  return turnText(records(), ({ type, agentId, data }) =>
    agentId
      ? []
      : type === 'user.message'
        ? null
        : type === 'assistant.message'
          ? [textOf(objectOf(data).content)]
          : [],
  );
}

/** The line that records this very hook follows the final reply. */
function progressOf(records: Iterable<Payload>, firedAt: number): 'whole' | 'likely' | 'behind' {
  let ended = false;
  for (const { type, agentId, timestamp, data } of records) {
    const { hookType, toolRequests } = objectOf(data);
    if (agentId || (String(type).startsWith('hook') && hookType !== 'agentStop')) continue;
    if (type === 'hook.end') ended = true;
    else if (type === 'hook.start')
      return Date.parse(String(timestamp)) >= firedAt ? 'whole' : ended ? 'behind' : 'likely';
    else return type === 'assistant.message' && listOf(toolRequests).length === 0 ? 'likely' : 'behind';
  }
  return 'behind';
}

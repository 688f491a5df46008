import { quietly } from '../lib/base/files.ts';
import { NOT_INSTALLED } from '../lib/install/hook-line.ts';
import type { Adapter } from './support/adapter.ts';
import { claudeAnswer, type Events, entries, homeFile, json } from './support/entries.ts';
import { commonMoment, listOf, objectOf, originOf, type Payload, textOf } from './support/payload.ts';
import { recordsFromEnd, startOfFile, turnText } from './support/transcript.ts';

const QUESTION = 'request_user_input';

const EVENTS: Events = {
  SessionStart: ['session-start'],
  UserPromptSubmit: ['prompt'],
  PreToolUse: ['pre-tool', `Bash|apply_patch|Edit|Write|${QUESTION}`],
  PostToolUse: ['tool-done', QUESTION],
  Stop: ['stop'],
  SessionEnd: ['session-end'],
};

export const codex: Adapter = {
  name: 'codex',
  program: 'codex',
  folder: '.codex',
  wiring: () => ({
    harness: 'codex',
    path: '.codex/hooks.json',
    hooks: entries('codex', EVENTS, { handler: { type: 'command' }, hint: json({ systemMessage: NOT_INSTALLED }) }),
  }),
  trust(root, env) {
    const written = objectOf(quietly(() => JSON.parse(homeFile(env, 'hooks.json', `${root}/.codex`))));
    const stray = Object.keys(written).find((key) => key !== 'hooks' && key !== 'description');
    if (stray)
      return `Take "${stray}" out of .codex/hooks.json. Codex drops the whole file for a key that it does not know.`;
    const config = homeFile(env, 'config.toml', env.CODEX_HOME ?? `${env.HOME}/.codex`);
    const project = config.split(/^\[/m).find((table) => /^projects\./.test(table) && table.includes(`${root}"]`));
    if (/trust_level\s*=\s*["']trusted/.test(project ?? '') && config.includes(`${root}/.codex/hooks.json:stop`))
      return undefined;
    return 'Start `codex` here once, then trust the project and approve its hooks. Until then `codex exec` skips them without a word.';
  },
  protocol: {
    questionTool: QUESTION,
    read(firing, payload) {
      const transcript = textOf(payload.transcript_path);
      // Only the transcript's first line tells `codex exec` from the terminal.
      const origin = originOf(payload, /"source":\s*"exec"/.test(startOfFile(transcript)));
      const reply = textOf(payload.last_assistant_message) ?? '';
      const earlier = () => turnText(recordsFromEnd(transcript, /"(message|task_started)"/), visibleTexts);
      const moment =
        firing === 'stop' ? ({ kind: 'stop', reply, earlier } as const) : commonMoment(firing, payload, QUESTION);
      return moment && { ...origin, ...moment };
    },
    write: claudeAnswer,
  },
};

function visibleTexts(record: Payload): (string | undefined)[] | null {
  const { type, role, content } = objectOf(record.payload);
  if (type === 'task_started' || (type === 'message' && role === 'user')) return null;
  return type === 'message' && role === 'assistant' ? listOf(content).map(({ text }) => textOf(text)) : [];
}

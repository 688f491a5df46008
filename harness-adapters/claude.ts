import { quietly } from '../lib/base/files.ts';
import { NOT_INSTALLED } from '../lib/install/hook-line.ts';
import type { Adapter } from './support/adapter.ts';
import { claudeAnswer, type Events, entries, homeFile, json, withParents } from './support/entries.ts';
import { commonMoment, listOf, objectOf, originOf, type Payload, textOf } from './support/payload.ts';
import { recordsFromEnd, turnText } from './support/transcript.ts';

const QUESTION = 'AskUserQuestion';

const EVENTS: Events = {
  SessionStart: ['session-start'],
  UserPromptSubmit: ['prompt'],
  PreToolUse: ['pre-tool', `Bash|Write|Edit|MultiEdit|NotebookEdit|${QUESTION}`],
  PostToolUse: ['tool-done', QUESTION],
  Stop: ['stop'],
  SessionEnd: ['session-end'],
};

export const claude: Adapter = {
  name: 'claude',
  program: 'claude',
  folder: '.claude',
  // Started in a subfolder, it reads the private file alone. So that one is written even beside the shared one.
  wiring: (shared) => ({
    harness: 'claude',
    path: shared ? '.claude/settings.json' : '.claude/settings.local.json',
    hooks: entries(shared ? 'claude.shared' : 'claude', EVENTS, {
      handler: { type: 'command', timeout: 30 },
      // Its hooks follow the agent's `cd`.
      from: '${CLAUDE_PROJECT_DIR:-.}',
      hint: json({ systemMessage: NOT_INSTALLED }),
    }),
  }),
  trust(root, env) {
    const off = [
      homeFile(env, '.claude/settings.json'),
      ...['settings.json', 'settings.local.json'].map((name) => homeFile(env, name, `${root}/.claude`)),
    ];
    if (off.some((text) => /"disableAllHooks"\s*:\s*true/.test(text)))
      return 'Take "disableAllHooks" out of its settings.';
    const projects = objectOf(quietly(() => JSON.parse(homeFile(env, '.claude.json', env.CLAUDE_CONFIG_DIR)).projects));
    const trusted = withParents(root).some((path) => objectOf(projects[path]).hasTrustDialogAccepted);
    return trusted ? undefined : 'Accept its folder-trust dialog when you next start it here. `claude -p` needs none.';
  },
  protocol: {
    questionTool: QUESTION,
    read(firing, payload, env) {
      const origin = originOf(payload, env.CLAUDE_CODE_SESSION_ATTENDED === '0');
      // The key is absent after an empty reply.
      const reply = textOf(payload.last_assistant_message) ?? '';
      const earlier = () =>
        turnText(recordsFromEnd(textOf(payload.transcript_path), /"(assistant|user)"/), visibleTexts);
      const moment =
        firing === 'stop' ? ({ kind: 'stop', reply, earlier } as const) : commonMoment(firing, payload, QUESTION);
      return moment && { ...origin, ...moment };
    },
    write: claudeAnswer,
  },
};

/** The turn goes back to the human's prompt, or to a block, which may have hidden what came before. */
function visibleTexts({ type, isSidechain, isMeta, message }: Payload): (string | undefined)[] | null {
  const { content } = objectOf(message);
  const blocks = listOf(content);
  if (isSidechain) return [];
  if (type === 'assistant') return blocks.map((block) => (block.type === 'text' ? textOf(block.text) : undefined));
  if (type !== 'user' || blocks.some((block) => block.type === 'tool_result')) return [];
  return isMeta && !/Stop hook|turnkeeper is holding/.test(JSON.stringify(content)) ? [] : null;
}

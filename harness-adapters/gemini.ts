import { resolve } from 'node:path';
import { quietly } from '../lib/base/files.ts';
import { shellQuote } from '../lib/base/text.ts';
import { NOT_INSTALLED } from '../lib/install/hook-line.ts';
import type { Adapter } from './support/adapter.ts';
import { type Events, entries, homeFile, json, withParents } from './support/entries.ts';
import { commonMoment, objectOf, originOf, textOf } from './support/payload.ts';

const QUESTION = 'ask_user';

const EVENTS: Events = {
  SessionStart: ['session-start'],
  BeforeAgent: ['prompt'],
  BeforeTool: ['pre-tool', `run_shell_command|write_file|replace|${QUESTION}`],
  AfterTool: ['tool-done', QUESTION],
  AfterAgent: ['stop'],
  SessionEnd: ['session-end'],
};

export const gemini: Adapter = {
  name: 'gemini',
  program: 'gemini',
  folder: '.gemini',
  wiring: () => ({
    harness: 'gemini',
    path: '.gemini/settings.json',
    hooks: entries('gemini', EVENTS, {
      handler: { type: 'command', name: 'turnkeeper', timeout: 30_000 },
      hint: json({ systemMessage: NOT_INSTALLED }),
    }),
  }),
  trust(root, env) {
    const folders = objectOf(quietly(() => JSON.parse(homeFile(env, '.gemini/trustedFolders.json'))));
    const trusted =
      env.GEMINI_CLI_TRUST_WORKSPACE === 'true' ||
      /^TRUST/.test(textOf(folders[withParents(root).findLast((path) => path in folders) ?? '']) ?? '');
    return trusted
      ? undefined
      : 'Start `gemini` at the top of the repository and trust the folder. With --skip-trust, or from a subfolder, it loads no hooks.';
  },
  protocol: {
    questionTool: QUESTION,
    read(firing, payload) {
      const origin = originOf(payload);
      // This text is all that the agent has said in the turn, and all of it stays on screen.
      const moment =
        firing === 'stop'
          ? ({ kind: 'stop', reply: textOf(payload.prompt_response) ?? '' } as const)
          : commonMoment(firing, payload, QUESTION);
      if (moment?.kind !== 'pre-tool') return moment && { ...origin, ...moment };
      return {
        ...origin,
        ...moment,
        hooksOff: true,
        cwd: resolve(origin.cwd, textOf(objectOf(payload.tool_input).dir_path) ?? '.'),
      };
    },
    write({ block, context, human, gitHooks }, firing, payload) {
      const input = objectOf(payload.tool_input);
      // Its shell empties core.hooksPath. This setting outranks that, and names a folder with our hooks alone.
      const setting = gitHooks && shellQuote(`'core.hooksPath=${gitHooks.replaceAll("'", "'\\''")}'`);
      const rewrite = setting && {
        tool_input: { ...input, command: `export GIT_CONFIG_PARAMETERS=${setting}; ${input.command}` },
      };
      const specific = firing === 'pre-tool' ? !block && rewrite : context && { additionalContext: context };
      const decision = block && (firing === 'stop' ? 'block' : 'deny');
      return json({ decision, reason: block, hookSpecificOutput: specific || undefined, systemMessage: human });
    },
  },
};

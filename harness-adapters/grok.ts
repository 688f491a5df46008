import type { Adapter } from './support/adapter.ts';
import { type Events, entries, homeFile, json, withParents } from './support/entries.ts';
import { commonMoment, originOf, textOf } from './support/payload.ts';

const EVENTS: Events = {
  SessionStart: ['session-start'],
  UserPromptSubmit: ['prompt'],
  PreToolUse: ['pre-tool', 'Bash|Edit|Write'],
  Stop: ['stop'],
};

/** From its documentation and source. It has not been run. */
export const grok: Adapter = {
  name: 'grok',
  program: 'grok',
  folder: '.grok',
  wiring: () => ({
    harness: 'grok',
    path: '.grok/hooks/turnkeeper.json',
    hooks: entries('grok', EVENTS, { handler: { type: 'command', timeout: 30 }, noVariables: true }),
  }),
  trust(root, env) {
    const trusted = withParents(root).some((path) => homeFile(env, '.grok/trusted_folders.toml').includes(`"${path}"`));
    return trusted
      ? undefined
      : 'Run /hooks-trust in `grok`, or give it --trust. Until then it skips the hooks without a word.';
  },
  protocol: {
    recognises: (payload, env) => 'hookEventName' in payload || (!!env.GROK_HOOK_EVENT && 'workspaceRoot' in payload),
    read(firing, payload) {
      const origin = { ...originOf(payload), deaf: true };
      if (firing !== 'stop') {
        const moment = commonMoment(firing, payload);
        return moment && { ...origin, ...moment };
      }
      // Stop fires once more as the session ends, and its answer is thrown away.
      if ((payload.reason ?? 'end_turn') !== 'end_turn') return { ...origin, kind: 'session-end' };
      // Older builds send neither the flag nor the reply.
      return {
        ...origin,
        kind: 'stop',
        reply: textOf(payload.lastAssistantMessage) ?? ('stopHookActive' in payload ? '' : undefined),
      };
    },
    // Each of the two words is an error at the other moment.
    write: ({ block }, firing) => json({ decision: block && (firing === 'stop' ? 'block' : 'deny'), reason: block }),
  },
};

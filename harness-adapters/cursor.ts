import type { Adapter } from './support/adapter.ts';
import { type Events, entries } from './support/entries.ts';
import { commonMoment, objectOf, originOf, textOf } from './support/payload.ts';

const EVENTS: Events = {
  sessionStart: ['session-start'],
  beforeSubmitPrompt: ['prompt'],
  beforeShellExecution: ['pre-tool'],
  preToolUse: ['pre-tool', 'Write|Delete'],
  afterAgentResponse: ['reply'],
  stop: ['stop'],
};

/** It blocks a tool whose hook prints anything but JSON, and "allow" could skip a question that it would have asked. */
const NO_OPINION = '{}';

/** From its documentation. It has not been run. */
export const cursor: Adapter = {
  name: 'cursor',
  program: 'cursor-agent',
  folder: '.cursor',
  wiring: () => ({
    harness: 'cursor',
    path: '.cursor/hooks.json',
    top: { version: 1 },
    hooks: entries('cursor', EVENTS, { handler: { timeout: 30 }, flat: true, silence: NO_OPINION }),
  }),
  trust: () => 'Trust the workspace, or give its CLI --trust. This cannot be checked from here.',
  protocol: {
    silence: { sign: 'cursor_version', text: NO_OPINION },
    recognises: (payload) => 'cursor_version' in payload,
    read(firing, payload) {
      const cwd = textOf(payload.cwd, objectOf(payload.workspace_roots)[0]);
      const origin = {
        ...originOf({ ...payload, cwd }, payload.is_background_agent === true),
        deaf: firing === 'prompt',
      };
      // The reply came earlier, in an event of its own.
      if (firing === 'stop')
        return (payload.status ?? 'completed') === 'completed'
          ? { ...origin, kind: 'stop', reply: textOf(payload.last_assistant_message) }
          : undefined;
      const command = textOf(payload.command);
      const moment =
        firing === 'pre-tool' && command ? ({ kind: 'pre-tool', command } as const) : commonMoment(firing, payload);
      return moment && { ...origin, ...moment };
    },
    write({ block, context }, firing) {
      if (firing === 'stop') return JSON.stringify({ followup_message: block });
      if (block) return JSON.stringify({ permission: 'deny', user_message: block, agent_message: block });
      return JSON.stringify({
        additional_context: firing === 'session-start' ? context : undefined,
        continue: firing === 'prompt' || undefined,
      });
    },
  },
};

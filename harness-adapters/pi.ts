import type { Moment, Verdict } from '../hooks/event.ts';
import { handleWhileInstalled } from '../hooks/handle.ts';
import { quietly } from '../lib/base/files.ts';
import type { Adapter } from './support/adapter.ts';
import { homeFile, withParents } from './support/entries.ts';
import { listOf, objectOf, type Payload, textOf, toolMoment } from './support/payload.ts';
import { pluginFile } from './support/plugin-file.ts';
import { turnText } from './support/transcript.ts';

export const pi: Adapter = {
  name: 'pi',
  program: 'pi',
  folder: '.pi',
  wiring: () => ({
    harness: 'pi',
    path: '.pi/extensions/turnkeeper.ts',
    text: pluginFile('pi', 'export default', 'process.cwd()'),
  }),
  trust(root, env) {
    const trust = objectOf(quietly(() => JSON.parse(homeFile(env, '.pi/agent/trust.json'))));
    const decided = withParents(root).findLast((path) => path in trust);
    return decided && trust[decided]
      ? undefined
      : 'Start `pi` at the top of the repository and trust the project, or give it --approve. Until then it skips the extension without a word.';
  },
};

interface Context {
  cwd: string;
  hasUI: boolean;
  sessionManager: { getSessionId(): string };
  ui: { notify(text: string, level: string): void; setWidget(key: string, lines: string[] | undefined): void };
}

interface Host {
  on(event: string, handler: (event: Payload, context: Context) => Promise<unknown>): void;
}

export function piExtension(host: Host): void {
  async function fire({ cwd, hasUI, sessionManager, ui }: Context, moment: Moment & { deaf?: true }): Promise<Verdict> {
    const verdict = await handleWhileInstalled({
      session: sessionManager.getSessionId(),
      cwd,
      subagent: false,
      unattended: !hasUI,
      ...moment,
    });
    const { human, pinned } = verdict;
    quietly(() => {
      if (hasUI && pinned) ui.setWidget('turnkeeper', pinned.length ? pinned : undefined);
      if (human && hasUI) ui.notify(human, 'warning');
      else if (human) console.error(human);
    });
    return verdict;
  }

  /** An exception in a handler would deny the tool. */
  const on: Host['on'] = (name, handler) =>
    host.on(name, (event, context) => handler(event, context).catch(() => undefined));

  // No text reaches the model until the next prompt, which may never come. So that prompt brings the digest.
  on('session_start', async (_, context) => {
    await fire(context, { kind: 'session-start', deaf: true });
    await fire(context, { kind: 'compacting' });
  });
  on('session_compact', async (_, context) => void (await fire(context, { kind: 'compacting' })));
  on('before_agent_start', async (event, context) => {
    const { context: content } = await fire(context, { kind: 'prompt', prompt: textOf(event.prompt) });
    return content ? { message: { customType: 'turnkeeper', content, display: false } } : undefined;
  });
  on('tool_call', async ({ toolName, input }, context) => {
    const moment = toolMoment(String(toolName), input);
    const reason = moment && (await fire(context, moment)).block;
    return reason ? { block: true, reason } : undefined;
  });
  on('agent_before_settle', async (event, context) => {
    // It also fires after an API error, and would go on if asked.
    if (event.outcome !== 'completed') return undefined;
    const reply = turnText(listOf(objectOf(event.context).contextMessages).reverse(), ({ role, content }) => {
      if (role === 'user' || role === 'custom') return null;
      return role === 'assistant'
        ? listOf(content).map((block) => (block.type === 'text' ? textOf(block.text) : undefined))
        : [];
    });
    const { block: content } = await fire(context, { kind: 'stop', reply });
    return content
      ? {
          continue: true,
          entries: [
            ...listOf(event.entries),
            { type: 'custom_message', customType: 'turnkeeper', content, display: true },
          ],
        }
      : undefined;
  });
  on('session_shutdown', async (_, context) => void (await fire(context, { kind: 'session-end' })));
}

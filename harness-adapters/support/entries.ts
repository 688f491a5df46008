import { join } from 'node:path';
import type { Verdict } from '../../hooks/event.ts';
import { quietly, readText } from '../../lib/base/files.ts';
import { hookLine, type LineOptions } from '../../lib/install/hook-line.ts';
import type { Firing } from './adapter.ts';

/** For each of a harness's events: the moment that it is, and the tools that it is wanted for. */
export type Events = Record<string, [Firing, matcher?: string]>;

interface Shape extends LineOptions {
  /** What goes into each handler beside its command. */
  handler: Record<string, unknown>;
  /** Handlers stand directly in the event's list, not in groups. */
  flat?: boolean;
}

export function entries(
  via: string,
  events: Events,
  { handler, flat, hint, ...line }: Shape,
): Record<string, unknown[]> {
  const entry = ([firing, matcher]: Events[string]) => {
    const one = {
      ...handler,
      command: hookLine(via, firing, { ...line, hint: firing === 'session-start' ? hint : undefined }),
    };
    return [{ ...(matcher && { matcher }), ...(flat ? one : { hooks: [one] }) }];
  };
  return Object.fromEntries(Object.entries(events).map(([name, event]) => [name, entry(event)]));
}

/** JSON with only the keys that have a value, or nothing at all. Some harnesses reject any other key. */
export const json = (output: Record<string, unknown>): string => JSON.stringify(output).replace(/^\{\}$/, '');

/** The answers of Claude Code, which Codex takes too. */
export function claudeAnswer({ block, context, human }: Verdict, firing: Firing): string {
  const hookEventName = { 'session-start': 'SessionStart', prompt: 'UserPromptSubmit', 'pre-tool': 'PreToolUse' }[
    firing as string
  ];
  if (firing === 'stop') return json({ decision: block && 'block', reason: block, systemMessage: human });
  const specific = block
    ? { permissionDecision: 'deny', permissionDecisionReason: block }
    : context && { additionalContext: context };
  return json({
    hookSpecificOutput: specific && hookEventName && { hookEventName, ...specific },
    systemMessage: human,
  });
}

export const homeFile = (env: NodeJS.ProcessEnv, path: string, folder = env.HOME): string =>
  quietly(() => readText(join(folder ?? '', path))) ?? '';

/** A folder and all those above it, since trust given to one covers what is inside. */
export const withParents = (path: string): string[] =>
  path.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/') || '/');

import * as z from 'zod/mini';
import type { Moment, Origin } from '../../hooks/event.ts';
import { patchedPaths } from '../../lib/guard/files.ts';
import type { Firing } from './adapter.ts';

export const payloadSchema = z.record(z.string(), z.unknown());

/** Harnesses add and rename fields between releases, so each is read only if it has the expected type. */
export type Payload = z.infer<typeof payloadSchema>;

export const textOf = (...values: unknown[]): string | undefined => values.find((value) => typeof value === 'string');

export const objectOf = (value: unknown): Payload =>
  typeof value === 'object' && value !== null ? (value as Payload) : {};

export const listOf = (value: unknown): Payload[] => (Array.isArray(value) ? value.map(objectOf) : []);

export function originOf(payload: Payload, unattended = false): Origin {
  const project = process.cwd();
  return {
    session: textOf(payload.conversation_id, payload.session_id, payload.sessionId) ?? 'unknown',
    cwd: textOf(payload.cwd) || project,
    project,
    subagent:
      !!(payload.agent_id || payload.subagentType) ||
      /^subagent/i.test(textOf(payload.hook_event_name, payload.hookEventName) ?? ''),
    unattended,
  };
}

/** The moments that look alike in every harness. A turn's end never does. */
export function commonMoment(
  firing: Exclude<Firing, 'stop'>,
  payload: Payload,
  questionTool?: string,
): Moment | undefined {
  const tool = textOf(payload.tool_name, payload.toolName) ?? '';
  const input = payload.tool_input ?? payload.toolInput;
  if (firing === 'pre-tool')
    return tool === questionTool ? { kind: 'question', text: questionText(input) } : toolMoment(tool, input);
  if (firing === 'tool-done') return tool === questionTool ? { kind: 'question-answered' } : undefined;
  if (firing === 'prompt') return { kind: 'prompt', prompt: textOf(payload.prompt) };
  return firing === 'reply' ? { kind: 'reply', text: textOf(payload.text) ?? '' } : { kind: firing };
}

/** A shell command, a patch or a write, under any harness's names for them. */
export function toolMoment(tool: string, given: unknown): Extract<Moment, { kind: 'pre-tool' }> | undefined {
  const input = objectOf(given);
  const command = textOf(given, input.command, input.patchText, input.patch, input.input);
  if (/bash|shell|terminal/i.test(tool)) return { kind: 'pre-tool', command };
  if (!/edit|write|create|replace|patch|delete/i.test(tool)) return undefined;
  const path = textOf(input.file_path, input.filePath, input.path, input.notebook_path, input.target_file);
  return { kind: 'pre-tool', paths: path ? [path] : patchedPaths(command ?? '') };
}

export function questionText(given: unknown): string {
  const input = objectOf(given);
  const asked = [input, ...listOf(input.questions)].flatMap(
    (each) => textOf(each.question, each.message, each.prompt) ?? [],
  );
  return asked.join(' ') || 'The agent has asked you something.';
}

import { isDeepStrictEqual } from 'node:util';
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { Refusal } from '../base/refusal.ts';
import { isOurLine } from './hook-line.ts';
import type { Wiring } from './record.ts';

type Settings = { hooks?: Record<string, unknown[]> } & Record<string, unknown>;

/** A harness's file with our wiring in it. Everyone else's entries, comments and layout stay. */
export function withWiring(text: string | undefined, wiring: Wiring, path: string): string {
  const { hooks = {}, top = {} } = wiring;
  if (wiring.text !== undefined) return wiring.text;
  if (!text?.trim()) return `${JSON.stringify({ ...top, hooks }, null, 2)}\n`;
  let result = withoutEntries(text, path, hooks);
  const settings = readSettings(result, path);
  for (const [key, value] of Object.entries(top)) if (!(key in settings)) result = edit(result, [key], value);
  for (const [event, entries] of Object.entries(hooks)) {
    const missing = entries.filter((entry) => !settings.hooks?.[event]?.some((each) => isDeepStrictEqual(each, entry)));
    // At the end, because Codex trusts each hook by its position.
    for (const entry of missing) result = edit(result, ['hooks', event, -1], entry);
  }
  return result;
}

/** The same file without our wiring, or null if nothing else is in it. */
export function withoutWiring(text: string, wiring: Wiring, path: string, original?: string): string | null {
  if (wiring.text !== undefined) return null;
  let result = withoutEntries(text, path, {});
  if (result === text) return text;
  if (Object.keys(readSettings(result, path).hooks ?? {}).length === 0) result = edit(result, ['hooks'], undefined);
  if (original && isDeepStrictEqual(withoutEmpty(readSettings(original, path)), readSettings(result, path)))
    return original;
  const isEmpty = Object.keys(readSettings(result, path)).every((key) => key in (wiring.top ?? {}));
  return isEmpty && !/\/[/*]/.test(result) ? null : result;
}

/** Our command lines in a file, with their events. */
export function ourLines(text: string, path: string): { event: string; command: string }[] {
  return Object.entries(readSettings(text, path).hooks ?? {}).flatMap(([event, entries]) =>
    listOf(entries)
      .flatMap(handlersOf)
      .flatMap((handler) => (isOurLine(handler?.command) ? { event, command: String(handler?.command) } : [])),
  );
}

export function readSettings(text: string, path: string): Settings {
  const errors: ParseError[] = [];
  const settings = parse(text.replace(/^\uFEFF/, ' '), errors, { allowEmptyContent: true }) ?? {};
  const isObject = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);
  const [error] = errors;
  const problem = error
    ? `${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split('\n').length}`
    : !(isObject(settings) && (settings.hooks === undefined || isObject(settings.hooks))) &&
      'it and its "hooks" must be objects';
  if (!problem) return settings;
  throw new Refusal({
    reason: 'malformed-json',
    message: `${path} is malformed: ${problem}. Nothing was changed. Mend it and run this again.`,
    path,
  });
}

/** Takes out every handler of ours that is not in one of the entries to `keep`. */
function withoutEntries(text: string, path: string, keep: Record<string, unknown[]>): string {
  let result = text;
  for (const [event, entries] of Object.entries(readSettings(text, path).hooks ?? {})) {
    const list = listOf(entries);
    let left = list.length;
    for (const [index, entry] of [...list.entries()].reverse()) {
      const ours = [...handlersOf(entry).entries()].filter(([, handler]) => isOurLine(handler?.command)).reverse();
      if (ours.length === 0 || keep[event]?.some((each) => isDeepStrictEqual(each, entry))) continue;
      if (ours.length < handlersOf(entry).length)
        for (const [at] of ours) result = edit(result, ['hooks', event, index, 'hooks', at], undefined);
      else result = edit(result, --left ? ['hooks', event, index] : ['hooks', event], undefined);
    }
  }
  return result;
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Most harnesses group their handlers, and some list them directly. */
function handlersOf(entry: unknown): ({ command?: unknown } | null)[] {
  const group = entry as { hooks?: unknown; command?: unknown } | null;
  return Array.isArray(group?.hooks) ? group.hooks : [group];
}

const withoutEmpty = ({ hooks, ...rest }: Settings): Settings =>
  hooks && Object.keys(hooks).length ? { ...rest, hooks } : rest;

function edit(text: string, path: JSONPath, value: unknown): string {
  const [bom, body] = [text.startsWith('\uFEFF') ? '\uFEFF' : '', text.replace(/^\uFEFF/, '')];
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? '  ';
  const formattingOptions = {
    insertSpaces: !indent.includes('\t'),
    tabSize: indent.length,
    eol: body.includes('\r\n') ? '\r\n' : '\n',
  };
  return bom + applyEdits(body, modify(body, path, value, { formattingOptions }));
}

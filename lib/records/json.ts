import * as z from 'zod/mini';
import { readText, writeAtomic } from '../base/files.ts';
import { EXIT, messageOf, Refusal } from '../base/refusal.ts';

// Schemas are wrapped in `z.lazy`, since building those that a hook does not use would take a fifth of its time.

/** The version field of every stored format. */
export const v1 = z.literal(1);

export const timestamp = z.string().check(z.refine((text) => !Number.isNaN(Date.parse(text))));

/** Parses and checks JSON. A problem is thrown as `unreadable`, naming `source` and the field. */
export function parseJson<Schema extends z.ZodMiniType>(schema: Schema, text: string, source: string): z.infer<Schema> {
  let value: unknown;
  try {
    value = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw unreadable(source, `it is not JSON (${messageOf(error)})`);
  }
  const { data, error } = z.safeParse(schema, value);
  if (!error) return data;
  const field = error.issues[0]?.path.join('.');
  if (field === 'v') throw unreadable(source, 'its format version is not one that this turnkeeper knows');
  throw unreadable(source, field ? `its "${field}" is missing or wrong` : 'it has the wrong shape');
}

/** Undefined when the file is not there. A damaged one throws. */
export function readJson<Schema extends z.ZodMiniType>(schema: Schema, path: string): z.infer<Schema> | undefined {
  const text = readText(path);
  return text === undefined ? undefined : parseJson(schema, text, path);
}

export const writeJson = (path: string, value: { v: 1 }): void => writeAtomic(path, `${JSON.stringify(value)}\n`);

export const unreadable = (source: string, problem: string): Refusal =>
  new Refusal({ reason: 'unreadable', message: `Cannot read ${source}: ${problem}.`, source, problem }, EXIT.unknown);

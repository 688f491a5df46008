import * as z from 'zod/mini';
import { readText, writeAtomic } from '../base/files.ts';
import { EXIT, messageOf, Refusal } from '../base/refusal.ts';

type Schema = z.ZodMiniType | (() => z.ZodMiniType);

export type Parsed<Given extends Schema> = z.infer<Given extends () => infer Built ? Built : Given>;

/** Builds a schema on first use. Building those that a hook does not use would take a fifth of its time. */
export function lazily<Built>(build: () => Built): () => Built {
  let built: Built | undefined;
  return () => (built ??= build());
}

/** The version field of every stored format. */
export const v1 = () => z.literal(1);

export const timestamp = () => z.string().check(z.refine((text) => !Number.isNaN(Date.parse(text))));

/** Parses and checks JSON. A problem is thrown as `unreadable`, naming `source` and the field. */
export function parseJson<Given extends Schema>(schema: Given, text: string, source: string): Parsed<Given> {
  let value: unknown;
  try {
    value = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw unreadable(source, `it is not JSON (${messageOf(error)})`);
  }
  const { data, error } = z.safeParse(typeof schema === 'function' ? schema() : schema, value);
  if (!error) return data as Parsed<Given>;
  const field = error.issues[0]?.path.join('.');
  if (field === 'v') throw unreadable(source, 'its format version is not one that this turnkeeper knows');
  throw unreadable(source, field ? `its "${field}" is missing or wrong` : 'it has the wrong shape');
}

/** Undefined when the file is not there. A damaged one throws. */
export function readJson<Given extends Schema>(schema: Given, path: string): Parsed<Given> | undefined {
  const text = readText(path);
  return text === undefined ? undefined : parseJson(schema, text, path);
}

export const writeJson = (path: string, value: { v: 1 }): void => writeAtomic(path, `${JSON.stringify(value)}\n`);

/** For a file that every turn reads. What this very build wrote needs no check, whose set-up costs more than the reading. */
export function readOwnJson<Given extends Schema>(schema: Given, path: string): Parsed<Given> | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const { build, ...value } = JSON.parse(text);
  return build === BUILD ? value : parseJson(schema, text, path);
}

export const writeOwnJson = (path: string, value: { v: 1 }): void =>
  writeJson(path, Object.assign({ build: BUILD }, value));

export const unreadable = (source: string, problem: string): Refusal =>
  new Refusal({ reason: 'unreadable', message: `Cannot read ${source}: ${problem}.`, source, problem }, EXIT.unknown);

import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { quietly } from '../base/files.ts';
import type { Call } from './shell.ts';

export interface Target {
  /** Absolute, with links followed. It may hold `*` and `?`. */
  path: string;
  /** Whatever lies below it is affected too. */
  recursive: boolean;
}

/** The files that a call would write, move or delete. */
export function writtenFiles({ program, args, cwd, writes, input }: Call): Target[] {
  const operands = args.filter((arg) => !arg.startsWith('-'));
  const has = (flag: RegExp) => args.some((arg) => flag.test(arg));
  const targets = (paths: string[], recursive = false, followLast = true) =>
    paths.map((path) => ({ path: realPath(resolve(cwd, path), followLast || path.endsWith('/')), recursive }));
  const folder = args.includes('-t') ? args[args.indexOf('-t') + 1] : operands.at(-1);
  const copies =
    folder === undefined
      ? []
      : [folder, ...operands.filter((each) => each !== folder).map((each) => join(folder, basename(each)))];
  const found = targets(writes);
  if (/^(rm|rimraf|trash)$/.test(program))
    found.push(...targets(operands, program !== 'rm' || has(/^(-\w*[rR]|--recursive)/), false));
  if (/^(rmdir|unlink|shred|touch|tee|truncate|mkdir|sponge)$/.test(program)) found.push(...targets(operands));
  if (/^(chmod|chown)$/.test(program) && !has(/^([ugoa]*\+[rwxX]+|0?7[0-7]{2})$/))
    found.push(...targets(operands, has(/^-R$/) && has(/^[ugoa]*-[rw]*x/)));
  if (/^(cp|mv|ln|install|rsync)$/.test(program)) found.push(...targets(copies));
  if (program === 'mv')
    found.push(
      ...targets(
        operands.filter((each) => each !== folder),
        true,
        false,
      ),
    );
  if (/^(g?sed|perl)$/.test(program) && has(/^(-[a-zA-Z]*i|--in-place)/)) found.push(...targets(operands.slice(1)));
  if (program === 'dd') found.push(...targets(args.flatMap((arg) => /^of=(.*)/.exec(arg)?.[1] ?? [])));
  if (program === 'apply_patch') found.push(...targets(patchedPaths([input, ...args].join('\n'))));
  return found;
}

/** The files that a patch in the format of `apply_patch` changes. */
export const patchedPaths = (patch: string): string[] =>
  [...patch.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\r?$/gm)].map(([, path = '']) => path);

/** Whether a change to `target` reaches `path`: the same file, something in it, or a folder above it that goes whole. */
export function reaches({ path: pattern, recursive }: Target, path: string, { inside = true } = {}): boolean {
  const [wanted, parts] = [pattern.replace(/\/$/, '').split('/'), path.split('/')];
  if (wanted.length < parts.length ? !recursive : wanted.length > parts.length && !inside) return false;
  return wanted.slice(0, parts.length).every((part, at) => matches(part, parts[at] as string));
}

/** As a shell matches one name: a star does not match a leading dot. */
export function matches(pattern: string, name: string): boolean {
  if (!/[*?]/.test(pattern)) return pattern === name;
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  return (
    (pattern.startsWith('.') || !name.startsWith('.')) &&
    pattern.split('*').length < 8 &&
    new RegExp(`^${source}$`).test(name)
  );
}

/** Follows links as far as the path exists. */
export function realPath(path: string, followLast = true): string {
  const real = followLast && path.length < 4096 && quietly(() => realpathSync.native(path));
  return real || (dirname(path) === path || path.length >= 4096 ? path : join(realPath(dirname(path)), basename(path)));
}

import { git, gitBytes, nulSeparated, type Place } from './run.ts';

export interface GitObject {
  oid: string;
  type: string;
  bytes: Buffer;
}

export interface TreeFile {
  path: string;
  oid: string;
  mode: string;
  size: number;
}

/** Reads many objects in one process, by any name such as `HEAD:a/b`. A missing one is undefined. */
export function readObjects(place: Place, names: string[]): (GitObject | undefined)[] {
  if (names.length === 0) return [];
  const output = gitBytes(place, ['cat-file', '--batch', '--buffer'], { input: `${names.join('\n')}\n` });
  let at = 0;
  return names.map(() => {
    const end = output.indexOf('\n', at);
    const [, oid, type = '', size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(output.toString('utf8', at, end)) ?? [];
    at = end + 1;
    if (!oid) return undefined;
    const bytes = output.subarray(at, at + Number(size));
    at += bytes.length + 1;
    return { oid, type, bytes };
  });
}

/** The text of many blobs, as stored: a BOM and CRLF are still there. */
export const readBlobs = (place: Place, names: string[]): (string | undefined)[] =>
  readObjects(place, names).map((object) => (object?.type === 'blob' ? object.bytes.toString() : undefined));

/** The ids of many objects, without their content. A missing one is undefined. */
export function resolveObjects(place: Place, names: string[]): (string | undefined)[] {
  if (names.length === 0) return [];
  const output = git(place, ['cat-file', '--batch-check=%(objectname)', '--buffer'], {
    input: `${names.join('\n')}\n`,
  });
  return output.split('\n').map((line) => (line.includes(' ') ? undefined : line));
}

/** Every file in a tree, or only those under `paths`. */
export function listTree(place: Place, tree: string, paths: string[] = []): TreeFile[] {
  return nulSeparated(git(place, ['ls-tree', '-r', '-l', '-z', '--full-tree', tree, '--', ...paths])).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , oid = '', size] = line.slice(0, tab).split(/ +/);
    return { path: line.slice(tab + 1), oid, mode, size: Number(size) };
  });
}

import { git, gitBytes, type Place, spawnGit } from './run.ts';

export interface GitObject {
  oid: string;
  type: string;
  bytes: Buffer;
}

/** Reads many objects in one process, by any name such as `HEAD:a/b`. A missing one is undefined. */
function readObjects(place: Place, names: string[]): (GitObject | undefined)[] {
  if (names.length === 0) return [];
  return splitBatch(gitBytes(place, BATCH, { input: `${names.join('\n')}\n` }), names);
}

const BATCH = ['cat-file', '--batch', '--buffer'];

function splitBatch(output: Buffer, names: string[]): (GitObject | undefined)[] {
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
export const resolveObjects = (place: Place, names: string[]): (string | undefined)[] =>
  describeObjects(place, names).map((object) => object?.oid);

/** Those of the objects that this clone has. A recorded commit that no ref keeps may have been collected. */
export function presentObjects(place: Place, oids: string[]): string[] {
  const found = resolveObjects(place, oids);
  return oids.filter((_, index) => found[index]);
}

/** Like `readBlobs`, but a blob past `limit` bytes is null and is never kept in memory. */
export function readTexts(place: Place, names: string[], limit: number): (string | null | undefined)[] {
  if (names.length === 0) return [];
  // Nearly always the whole batch is small, and asking for the sizes first would only add a process.
  const { code, stdout } = spawnGit(place, BATCH, { input: `${names.join('\n')}\n`, most: 4 * limit });
  if (code === 0)
    return splitBatch(stdout, names).map((object) =>
      object?.type !== 'blob' ? undefined : object.bytes.length > limit ? null : object.bytes.toString(),
    );
  const found = describeObjects(place, names);
  const small = found.flatMap((object) => (object?.type === 'blob' && object.size <= limit ? object.oid : []));
  const texts = readBlobs(place, small).values();
  return found.map((object) => (object?.type !== 'blob' ? undefined : object.size > limit ? null : texts.next().value));
}

/** The files under `paths` that differ, each with its new blob, or undefined where it is gone. */
export const diffTrees = (place: Place, from: string, to: string, paths: string[]): Map<string, string | undefined> =>
  parseRaw(git(place, ['diff-tree', '-r', '-z', '--no-renames', from, to, '--', ...paths]));

/** The same between a tree and the index. */
export const diffIndex = (place: Place, from: string, paths: string[]): Map<string, string | undefined> =>
  parseRaw(
    git(place, ['diff-index', '--cached', '--ita-invisible-in-index', '-z', '--no-renames', from, '--', ...paths]),
  );

function parseRaw(output: string): Map<string, string | undefined> {
  const rows = [...output.matchAll(/:\d+ \d+ \w+ (\w+) \w+\0([^\0]+)\0/g)];
  return new Map(rows.map(([, oid = '', path = '']) => [path, /^0+$/.test(oid) ? undefined : oid]));
}

function describeObjects(place: Place, names: string[]) {
  if (names.length === 0) return [];
  const output = git(place, ['cat-file', '--batch-check', '--buffer'], { input: `${names.join('\n')}\n` });
  return output.split('\n').map((line) => {
    const [, oid, type, size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(line) ?? [];
    return oid ? { oid, type, size: Number(size) } : undefined;
  });
}

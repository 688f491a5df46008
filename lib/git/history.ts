import { lines } from '../base/text.ts';
import { git, IN_UTF8, type Place } from './run.ts';

/** A stretch of history, read in one process and then asked in memory. */
export interface History {
  /** The commits read, newest first. */
  commits: string[];
  parents(oid: string): string[];
  subject(oid: string): string;
  /** The commits read that `oid` reaches, itself included. */
  below(oid: string): Set<string>;
  reaches(oid: string, ancestor: string): boolean;
}

/** What `tips` reach and `excluded` do not. */
export function readHistory(place: Place, tips: string[], excluded: string[] = []): History {
  const input = `${[...tips, ...excluded.map((oid) => `^${oid}`)].join('\n')}\n`;
  const args = [...IN_UTF8, 'rev-list', '--topo-order', '--no-commit-header', '--format=%H%x00%P%x00%s', '--stdin'];
  const rows = new Map<string, { parents: string[]; subject: string }>();
  for (const line of tips.length ? lines(git(place, args, { input })) : []) {
    const [oid = '', parents = '', subject = ''] = line.split('\0');
    rows.set(oid, { parents: parents.split(' ').filter(Boolean), subject });
  }
  const parents = (oid: string) => rows.get(oid)?.parents ?? [];
  const below = (oid: string) => {
    const found = new Set(rows.has(oid) ? [oid] : []);
    for (const each of found) for (const parent of parents(each)) if (rows.has(parent)) found.add(parent);
    return found;
  };
  return {
    commits: [...rows.keys()],
    parents,
    subject: (oid) => rows.get(oid)?.subject ?? '',
    below,
    reaches: (oid, ancestor) => below(oid).has(ancestor),
  };
}

/** The paths that differ in each comparison, in one process. One commit alone is compared with its parent. */
export function changedPaths(place: Place, comparisons: string[][]): string[][] {
  if (comparisons.length === 0) return [];
  const input = comparisons.map((commits) => `${commits.join(' ')}\n`).join('');
  const args = ['diff-tree', '--stdin', '--always', '--root', '-r', '--raw', '--no-renames', '-z'];
  const words = git(place, args, { input }).split('\0');
  const all: string[][] = [];
  for (let at = 0; at < words.length; at++) {
    if (words[at]?.startsWith(':')) all.at(-1)?.push(words[++at] ?? '');
    else if (words[at]) all.push([]);
  }
  return all;
}

export interface Merge {
  tree: string;
  conflicts: string[];
}

/** Merges pairs of related commits in one process. It writes objects, and touches no ref or file. */
export function mergeTrees(place: Place, pairs: [string, string][]): Merge[] {
  if (pairs.length === 0) return [];
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  // Otherwise finishing the last ready task reads as renaming the folder, and takes every new task along to done.
  const output = git(
    place,
    ['-c', 'merge.directoryRenames=false', 'merge-tree', '--write-tree', '--name-only', '--no-messages', '--stdin'],
    { input },
  );
  return output
    .split('\0\0')
    .filter(Boolean)
    .map((block) => {
      const [clean, tree = '', ...paths] = block.split('\0');
      return { tree, conflicts: clean === '1' || paths.length ? paths : ['(a folder)'] };
    });
}

import { lines } from '../base/text.ts';
import { GitError, git, gitOrNo, IN_UTF8, NO_HOOKS, type Place, tryGit } from './run.ts';

export interface Ref {
  name: string;
  oid: string;
  /** The commit's subject line. */
  subject: string;
  /** What a symbolic ref points at. */
  target: string;
  upstream: string;
}

export interface RefListing {
  refs: Ref[];
  /** Refs that exist but that git cannot follow to an object. */
  broken: string[];
}

/** What is wrong with each of those. */
export const BROKEN_REF = 'git cannot follow this ref';

/** Moves `ref` from `from` to `to`. Undefined means absent, on either side. */
export interface Swap {
  ref: string;
  from: string | undefined;
  to: string | undefined;
}

/** Lists refs with their subjects in one process. A damaged ref is named and does not hide the others. */
export function readRefs(place: Place, patterns: string[], { subjects = true } = {}): RefListing {
  const first = listOnce(place, patterns, subjects);
  if (first.broken.length === 0) return first;
  // git also calls a ref broken when it is deleted during the listing.
  const { refs, broken } = listOnce(place, patterns, subjects);
  return { refs, broken: broken.filter((name) => first.broken.includes(name)) };
}

function listOnce(place: Place, patterns: string[], subjects: boolean): RefListing {
  const format = `--format=%(refname)%00%(objectname)%00%(symref)%00%(upstream)${subjects ? '%00%(subject)' : ''}`;
  const listed = tryGit(place, ['for-each-ref', format, ...patterns]);
  if (listed.code !== 0) return salvageRefs(place, patterns);
  const refs = lines(listed.stdout).map((line) => {
    const [name = '', oid = '', target = '', upstream = '', subject = ''] = line.split('\0');
    return { name, oid, target, upstream, subject };
  });
  return { refs, broken: brokenIn(listed.stderr) };
}

/** Ref names and their objects, without opening the objects. */
export function listRefs(place: Place, patterns: string[]): Map<string, string> {
  return parseRefList(git(place, ['for-each-ref', '--format=%(objectname) %(refname)', ...patterns]));
}

export function parseRefList(output: string): Map<string, string> {
  return new Map([...output.matchAll(/^([0-9a-f]+)\s(\S+)$/gm)].map(([, oid = '', name = '']) => [name, oid]));
}

/** Makes all the swaps or none. False means that a ref was not where its swap expected. */
export function swapRefs(place: Place, swaps: Swap[], retries = 10): boolean {
  if (swaps.length === 0) return true;
  const input = swaps.map(swapCommand).join('');
  const args = [
    ...NO_HOOKS,
    '-c',
    'core.filesRefLockTimeout=5000',
    '-c',
    'core.packedRefsTimeout=5000',
    'update-ref',
    '--stdin',
  ];
  const result = tryGit(place, args, { input, env: { LC_ALL: 'C' } });
  if (result.code === 0) return true;
  if (
    /but expected|reference already exists|unable to resolve reference '[^']*'$|reference is missing/m.test(
      result.stderr,
    )
  ) {
    return false;
  }
  // Another git removes a folder of refs when it finds it empty, and may do so while this one is making it.
  if (retries && result.stderr.includes('unable to create directory')) return swapRefs(place, swaps, retries - 1);
  throw new GitError(args, result);
}

export const resolveCommit = (place: Place, revision: string): string | undefined =>
  gitOrNo(place, ['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`]);

export const isAncestor = (place: Place, ancestor: string, descendant: string): boolean =>
  ancestor === descendant || gitOrNo(place, ['merge-base', '--is-ancestor', ancestor, descendant]) !== undefined;

/** The commits that `tips` reach and `others` do not. */
export function commitsOnlyIn(place: Place, tips: string[], others: string[]): Set<string> {
  const input = `${[...tips, ...others.map((oid) => `^${oid}`)].join('\n')}\n`;
  return new Set(tips.length ? lines(git(place, ['rev-list', '--stdin'], { input })) : []);
}

/** The checked-out branch, or undefined when HEAD is detached. */
export const currentBranch = (place: Place): string | undefined =>
  gitOrNo(place, ['symbolic-ref', '--quiet', 'HEAD'])?.replace('refs/heads/', '');

function swapCommand({ ref, from, to }: Swap): string {
  if (from === to) return `verify ${ref}${from ? ` ${from}` : ''}\n`;
  if (!to) return `delete ${ref} ${from}\n`;
  return from ? `update ${ref} ${to} ${from}\n` : `create ${ref} ${to}\n`;
}

const brokenIn = (stderr: string): string[] => stderr.match(/refs\/\S+/g) ?? [];

/** One missing or corrupt object fails the whole listing, so ask again without opening objects. */
function salvageRefs(place: Place, patterns: string[]): RefListing {
  const args = ['for-each-ref', '--format=%(refname) %(objectname) %(symref) %(upstream)', ...patterns];
  const listed = tryGit(place, args);
  if (listed.code !== 0) throw new GitError(args, listed);
  const listing: RefListing = { refs: [], broken: brokenIn(listed.stderr) };
  const rows = lines(listed.stdout).map((line) => line.split(' '));
  const readSubjects = (part: string[][]): void => {
    const input = part.map(([, oid]) => `${oid}\n`).join('');
    const read = tryGit(
      place,
      [...IN_UTF8, 'rev-list', '--no-walk=unsorted', '--no-commit-header', '--format=%H %s', '--stdin'],
      {
        input,
      },
    );
    if (read.code === 0) {
      const subjects = new Map(lines(read.stdout).map((line) => [line.split(' ', 1)[0], line.replace(/^\S+ /, '')]));
      for (const [name = '', oid = '', target = '', upstream = ''] of part) {
        listing.refs.push({ name, oid, target, upstream, subject: subjects.get(oid) ?? '' });
      }
    } else if (part.length === 1) listing.broken.push(part[0]?.[0] ?? '');
    else for (const half of [part.slice(0, part.length >> 1), part.slice(part.length >> 1)]) readSubjects(half);
  };
  if (rows.length) readSubjects(rows);
  return listing;
}

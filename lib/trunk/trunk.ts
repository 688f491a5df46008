import { currentBranch, isAncestor, listRefs, type Ref, readRefs } from '../git/refs.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { readCache, remembered, writeCache } from '../records/cache.ts';
import { unreadable } from '../records/json.ts';
import { hasArbiter } from './arbiter.ts';
import { namedTrunk, SETTINGS_FILE } from './settings.ts';

/** Where copies of the arbiter's refs go, apart from our own, so that a prune never touches those. */
export const FETCHED = 'refs/turnkeeper-fetched/';

export interface Trunk {
  name: string;
  /** The commit whose ledger counts. Undefined before the first commit. */
  tip: string | undefined;
  /** Every commit that counts as the trunk: the arbiter's copy, the local branch, its remote-tracking ref. */
  tips: string[];
  local: string | undefined;
  /** The remote-tracking ref that the local branch follows. */
  upstream: string | undefined;
}

const USUAL = ['main', 'master'];
const ORIGIN = 'refs/remotes/origin/';

const refsOf = (name: string) => [`refs/heads/${name}`, `${ORIGIN}${name}`];
const USUAL_REFS = [`${FETCHED}heads/`, `${ORIGIN}HEAD`, ...USUAL.flatMap(refsOf)];

const asked = new WeakMap<Repo, string[]>();

/** The refs that were enough to find the trunk last time. A hot path lists them together with its own. */
export function trunkRefs(repo: Repo): string[] {
  const refs = asked.get(repo) ?? [...USUAL_REFS, ...(readCache<string[]>(repo, 'trunk-refs') ?? [])];
  asked.set(repo, refs);
  return refs;
}

/** The trunk as this clone last saw it. It reads no remote. */
export function readTrunk(
  repo: Repo,
  listed: Ref[] = readRefs(repo, trunkRefs(repo), { subjects: false }).refs,
  arbiter?: string,
): Trunk {
  // The copy of an arbiter that is no longer named would hide everything since.
  const current = listed.filter((ref) => !ref.name.startsWith(FETCHED) || arbiter || hasArbiter(repo));
  const refs = new Map(current.map((ref) => [ref.name, ref]));
  const named = namedTrunk(repo);
  const name = named ?? defaultBranch(repo, refs);
  const load = (names: string[]) => {
    if (names.every((each) => trunkRefs(repo).includes(each))) return;
    for (const ref of soundRefs(repo, names)) refs.set(ref.name, ref);
    writeCache(repo, 'trunk-refs', [...new Set([...refsOf(name), ...names])]);
  };
  load(refsOf(name));
  const branch = refs.get(`refs/heads/${name}`);
  const upstream = branch ? branch.upstream || undefined : refs.get(`${ORIGIN}${name}`)?.name;
  if (upstream) load([upstream]);

  const local = branch?.oid;
  const tracked = refs.get(upstream ?? `${ORIGIN}${name}`)?.oid;
  const fetched = refs.get(`${FETCHED}heads/${name}`)?.oid;
  const followed = upstream && tracked && (!local || (!fetched && isBehind(repo, local, tracked)));
  const tips = [...new Set([fetched, local, tracked])].filter((oid) => oid !== undefined);
  // A damaged ref or a mistyped name would otherwise read as an empty ledger, and so as all clear.
  if (tips.length === 0) soundRefs(repo, refsOf(name));
  if (named && tips.length === 0 && USUAL.flatMap(refsOf).some((ref) => refs.has(ref)))
    throw unreadable(SETTINGS_FILE, `its "trunk" is ${named}, and this clone has no such branch`);
  return { name, tip: fetched ?? (followed ? tracked : local), tips, local, upstream };
}

function soundRefs(repo: Repo, names: string[]): Ref[] {
  const { refs, broken } = readRefs(repo, names, { subjects: false });
  if (broken[0]) throw unreadable(broken[0], 'git cannot follow this ref');
  return refs;
}

const isBehind = (repo: Repo, local: string, tracked: string): boolean =>
  local === tracked || remembered(repo, 'trunk-behind', `${local} ${tracked}`, () => isAncestor(repo, local, tracked));

function defaultBranch(repo: Repo, refs: Map<string, Ref>): string {
  const fetched = [...refs.keys()].find((name) => name.startsWith(`${FETCHED}heads/`));
  const named =
    fetched?.slice(`${FETCHED}heads/`.length) ??
    refs.get(`${ORIGIN}HEAD`)?.target.slice(ORIGIN.length) ??
    USUAL.find((name) => refsOf(name).some((ref) => refs.has(ref)));
  if (named) return named;
  // No remote and no usual name. The main checkout's branch is the best witness, until a claim moves it.
  const recorded = gitConfig(repo, 'turnkeeper.trunk');
  if (recorded) return recorded;
  const configured = gitConfig(repo, 'init.defaultbranch');
  if (configured && listRefs(repo, [`refs/heads/${configured}`]).size) return configured;
  return currentBranch({ cwd: repo.commonDir, env: repo.env }) ?? 'main';
}

/** True when only the main checkout's present branch says that this is the trunk. */
export const isGuess = (trunk: Trunk): boolean => !USUAL.includes(trunk.name) && !trunk.upstream;

import { currentBranch, isAncestor, listRefs, type Ref, readRefs } from '../git/refs.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { unreadable } from '../records/json.ts';
import { checkoutSettings, SETTINGS_FILE } from './settings.ts';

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

/** Enough refs to find the trunk of most repositories. A hot path lists them together with its own. */
export const TRUNK_REFS = [`${FETCHED}heads/`, `${ORIGIN}HEAD`, ...USUAL.flatMap(refsOf)];

/** The trunk as this clone last saw it. It reads no remote. */
export function readTrunk(repo: Repo, listed: Ref[] = readRefs(repo, TRUNK_REFS, { subjects: false }).refs): Trunk {
  const refs = new Map(listed.map((ref) => [ref.name, ref]));
  const named = checkoutSettings(repo).trunk;
  const name = named ?? defaultBranch(repo, refs);
  const load = (names: string[]) => {
    for (const ref of readRefs(repo, names).refs) refs.set(ref.name, ref);
  };
  if (!USUAL.includes(name)) load(refsOf(name));
  const branch = refs.get(`refs/heads/${name}`);
  const upstream = branch ? branch.upstream || undefined : refs.get(`${ORIGIN}${name}`)?.name;
  if (upstream && !refs.has(upstream)) load([upstream]);

  const local = branch?.oid;
  const tracked = refs.get(upstream ?? `${ORIGIN}${name}`)?.oid;
  const fetched = refs.get(`${FETCHED}heads/${name}`)?.oid;
  const followed = upstream && tracked && (!local || (!fetched && isAncestor(repo, local, tracked)));
  const tips = [...new Set([fetched, local, tracked])].filter((oid) => oid !== undefined);
  // A mistyped name would otherwise read as an empty ledger, and so as all clear.
  if (named && tips.length === 0 && USUAL.flatMap(refsOf).some((ref) => refs.has(ref)))
    throw unreadable(SETTINGS_FILE, `its "trunk" is ${named}, and this clone has no such branch`);
  return { name, tip: fetched ?? (followed ? tracked : local), tips, local, upstream };
}

function defaultBranch(repo: Repo, refs: Map<string, Ref>): string {
  const fetched = [...refs.keys()].find((name) => name.startsWith(`${FETCHED}heads/`));
  const named =
    fetched?.slice(`${FETCHED}heads/`.length) ??
    refs.get(`${ORIGIN}HEAD`)?.target.slice(ORIGIN.length) ??
    USUAL.find((name) => refsOf(name).some((ref) => refs.has(ref)));
  if (named) return named;
  // No remote and no usual name. The main checkout's branch is the best witness, until a claim moves it.
  const remembered = gitConfig(repo, 'turnkeeper.trunk');
  if (remembered) return remembered;
  const configured = gitConfig(repo, 'init.defaultbranch');
  if (configured && listRefs(repo, [`refs/heads/${configured}`]).size) return configured;
  return currentBranch({ cwd: repo.commonDir, env: repo.env }) ?? 'main';
}

/** True when only the main checkout's present branch says that this is the trunk. */
export const isGuess = (trunk: Trunk): boolean => !USUAL.includes(trunk.name) && !trunk.upstream;

import { cli } from '../base/cli.ts';
import { quietly } from '../base/files.ts';
import { LEDGER } from '../base/items.ts';
import { resolveObjects } from '../git/objects.ts';
import { BROKEN_REF, listRefs, type Ref, readRefs } from '../git/refs.ts';
import { type Repo, setGitConfig } from '../git/repo.ts';
import { gitOrNo } from '../git/run.ts';
import { readCache, remembered, writeCache } from '../records/cache.ts';
import { unreadable } from '../records/json.ts';
import { cloneFacts, RECORDED_TRUNK } from './clone-facts.ts';
import { FETCHED, guessTrunk, type Naming, nameTrunk, refsOf, USUAL } from './name.ts';
import { SETTINGS_FILE } from './settings.ts';

export interface Trunk extends Naming {
  /** The commit whose ledger counts. Undefined before the first commit. */
  tip: string | undefined;
  /** Every commit that counts as the trunk: the arbiter's copy, the local branch, its remote-tracking ref. */
  tips: string[];
  /** Those that everyone who shares the locks can see. With an arbiter, that is its copy alone. */
  published: string[];
  local: string | undefined;
  /** The remote-tracking ref that the local branch follows. */
  upstream: string | undefined;
  /** Both have changed the ledger, so the local branch's changes do not count until it has taken the upstream in. */
  mustPull: boolean;
  /** The commit whose settings count: the tip, unless the local branch has changed them since it left that. */
  settingsAt: string | undefined;
}

const USUAL_REFS = [`${FETCHED}heads/`, 'refs/remotes/origin/HEAD', ...USUAL.flatMap(refsOf)];

const asked = new WeakMap<Repo, string[]>();

/** The refs that were enough to find the trunk last time. A hot path lists them together with its own. */
export function trunkRefs(repo: Repo): string[] {
  const refs = asked.get(repo) ?? [...USUAL_REFS, ...(readCache<string[]>(repo, 'trunk-refs') ?? [])];
  asked.set(repo, refs);
  return refs;
}

/** The trunk as this clone last saw it. It reads no remote. A caller that knows of an `arbiter` says so. */
export function readTrunk(
  repo: Repo,
  listed: Ref[] = readRefs(repo, trunkRefs(repo), { subjects: false }).refs,
  arbiter?: string,
): Trunk {
  // The copy of an arbiter that is no longer named would hide everything since.
  const current = listed.filter((ref) => !ref.name.startsWith(FETCHED) || arbiter || cloneFacts(repo).hasArbiter);
  const refs = new Map(current.map((ref) => [ref.name, ref]));
  const needed = new Set<string>();
  const load = (names: string[]) => {
    for (const name of names) needed.add(name);
    if (names.every((name) => trunkRefs(repo).includes(name))) return;
    for (const ref of soundRefs(repo, names)) refs.set(ref.name, ref);
  };
  const naming = nameTrunk(repo, refs, load);
  const [localRef, originRef] = refsOf(naming.name);
  load([localRef, originRef]);
  const branch = refs.get(localRef);
  const upstream = branch ? branch.upstream || undefined : refs.get(originRef)?.name;
  if (upstream) load([upstream]);
  if ([...needed].some((name) => !trunkRefs(repo).includes(name))) writeCache(repo, 'trunk-refs', [...needed]);

  const local = branch?.oid;
  const tracked = refs.get(upstream ?? originRef)?.oid;
  const fetched = refs.get(`${FETCHED}heads/${naming.name}`)?.oid;
  const {
    follows = !local,
    mustPull = false,
    ownSettings,
  } = upstream && local && tracked && !fetched ? weigh(repo, local, tracked) : {};
  const tips = distinct(fetched, local, tracked);
  if (tips.length === 0) requireUnborn(repo, naming);
  const published = fetched ? [fetched] : tips;
  const tip = fetched ?? ((upstream && follows && tracked) || local);
  return { ...naming, tip, tips, published, local, upstream, mustPull, settingsAt: ownSettings ? local : tip };
}

/** Records the trunk's name if it is a guess, or if the recorded branch is gone. Gives the name when it does. */
export function pinTrunk(repo: Repo, trunk = quietly(() => readTrunk(repo))): string | undefined {
  const exists = (branch: string) => listRefs(repo, [`refs/heads/${branch}`]).size > 0;
  const recorded = trunk ? undefined : cloneFacts(repo).recordedTrunk;
  const name = trunk?.by === 'guess' ? trunk.name : recorded && !exists(recorded) && guessTrunk(repo);
  if (!name || !exists(name)) return undefined;
  setGitConfig(repo, RECORDED_TRUNK, name);
  return name;
}

/** A trunk that is damaged, mistyped or renamed would otherwise read as an empty ledger, and so as all clear. */
function requireUnborn(repo: Repo, { name, by }: Naming): void {
  soundRefs(repo, refsOf(name));
  if (listRefs(repo, ['refs/heads/']).size === 0) return;
  if (by === 'settings')
    throw unreadable(
      SETTINGS_FILE,
      `its "trunk" is ${name}, and this clone has no such branch. If a remote has it, run: git fetch origin ${name}:${name}`,
    );
  const mend = `Name it as "trunk" in ${SETTINGS_FILE}, or switch the main checkout to it and run ${cli('init')}`;
  throw unreadable('the trunk', `this clone has no branch ${name}. ${mend}`);
}

function soundRefs(repo: Repo, names: string[]): Ref[] {
  const { refs, broken } = readRefs(repo, names, { subjects: false });
  if (broken[0]) throw unreadable(broken[0], BROKEN_REF);
  return refs;
}

/** The upstream counts in place of the local branch when it is ahead, or has news in the ledger. */
function weigh(
  repo: Repo,
  local: string,
  tracked: string,
): Partial<Record<'follows' | 'mustPull' | 'ownSettings', boolean>> {
  if (local === tracked) return {};
  return remembered(repo, 'upstream', `${local} ${tracked}`, () => {
    const base = gitOrNo(repo, ['merge-base', local, tracked]);
    if (!base || base === local || base === tracked) return { follows: base === local };
    const [then, ours, theirs, ...settings] = resolveObjects(repo, [
      ...[base, local, tracked].map((oid) => `${oid}:${LEDGER}`),
      ...[base, local].map((oid) => `${oid}:${SETTINGS_FILE}`),
    ]);
    const follows = theirs !== then;
    return { follows, mustPull: follows && ours !== then && ours !== theirs, ownSettings: settings[0] !== settings[1] };
  });
}

const distinct = (...oids: (string | undefined)[]): string[] => [...new Set(oids)].filter((oid) => oid !== undefined);

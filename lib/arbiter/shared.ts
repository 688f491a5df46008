import { presentObjects } from '../git/objects.ts';
import type { Ref } from '../git/refs.ts';
import { listRefs, readRefs, type Swap, swapRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { isSandboxed } from '../git/writable.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { FETCHED } from '../trunk/name.ts';
import { namedTrunk, readSettings, type Settings } from '../trunk/settings.ts';
import { readTrunk, type Trunk, trunkRefs } from '../trunk/trunk.ts';
import { fetchFromArbiter, type Listing, listArbiter, pushSwaps, type SwapOutcome } from './remote.ts';

/** What everyone shares, read afresh from whoever settles races: the arbiter, or else this repository. */
export interface Shared {
  remote: string | undefined;
  /** Every ref on the arbiter. Undefined when the local repository is the arbiter. */
  remoteRefs: Map<string, string> | undefined;
  trunk: Trunk;
  settings: Settings;
}

/** A caller that has just listed the arbiter, or this clone's `trunkRefs`, passes what it got. */
export async function readShared(repo: Repo, listing?: Listing, local?: Ref[]): Promise<Shared> {
  const remote = arbiterOf(repo);
  if (!remote) return localShared(repo, local);
  const { refs: remoteRefs, defaultBranch } = listing ?? (await listArbiter(repo, remote));
  const listed = local ?? readRefs(repo, trunkRefs(repo)).refs;
  const named = namedTrunk(repo) ?? defaultBranch ?? readTrunk(repo, listed, remote).name;
  const [name, tip] = [`${FETCHED}heads/${named}`, remoteRefs.get(`refs/heads/${named}`)];
  const copies = listed.filter((ref) => ref.name.startsWith(FETCHED));
  if (tip && !copies.some((ref) => ref.name === name && ref.oid === tip)) {
    await fetchObjects(repo, remote, [tip]);
    const old = copies
      .filter((ref) => ref.name !== name)
      .map(({ name, oid }) => ({ ref: name, from: oid, to: undefined }));
    // Losing this swap is fine: another process has just stored its own fresh copy.
    if (!isSandboxed(repo))
      swapRefs(repo, [...old, { ref: name, from: copies.find((ref) => ref.name === name)?.oid, to: tip }]);
  }
  const fresh = tip ? [{ name, oid: tip, subject: '', target: '', upstream: '' }] : [];
  const trunk = readTrunk(repo, [...listed.filter((ref) => !copies.includes(ref)), ...fresh], remote);
  return { remote, remoteRefs, trunk, settings: readSettings(repo, trunk.settingsAt) };
}

/** The same from this clone alone, for callers that must not wait on the network. */
export function localShared(repo: Repo, listed?: Ref[]): Shared {
  const trunk = readTrunk(repo, listed);
  return { remote: undefined, remoteRefs: undefined, trunk, settings: readSettings(repo, trunk.settingsAt) };
}

/** The shared refs under `prefix`. */
export const sharedRefs = (repo: Repo, { remoteRefs }: Shared, prefix: string): Map<string, string> =>
  remoteRefs ? new Map([...remoteRefs].filter(([name]) => name.startsWith(prefix))) : listRefs(repo, [prefix]);

/** Fetches those of the arbiter's commits that this clone lacks. */
export async function fetchObjects(repo: Repo, remote: string, oids: string[]): Promise<void> {
  const present = new Set(presentObjects(repo, oids));
  await fetchFromArbiter(
    repo,
    remote,
    oids.filter((oid) => !present.has(oid)),
  );
}

/** Compare-and-swap on shared refs, in one batch. Each swap wins or loses by itself. */
export async function swapShared(repo: Repo, { remote }: Shared, swaps: Swap[]): Promise<SwapOutcome[]> {
  if (remote) {
    // Apart, each deletion makes the server write its whole list of refs again.
    const together = swaps.length > 1 ? await pushSwaps(repo, remote, swaps, true) : undefined;
    return together?.every(({ status }) => status === 'done') ? together : pushSwaps(repo, remote, swaps);
  }
  const outcomes = new Map<Swap, SwapOutcome>();
  for (let left = swaps; !swapRefs(repo, left); left = swaps.filter((swap) => !outcomes.has(swap))) {
    const refs = listRefs(
      repo,
      left.map(({ ref }) => ref),
    );
    for (const swap of left) {
      const found = refs.get(swap.ref);
      if (found !== swap.from) outcomes.set(swap, found === swap.to ? { status: 'done' } : { status: 'lost', found });
    }
  }
  return swaps.map((swap) => outcomes.get(swap) ?? { status: 'done' });
}

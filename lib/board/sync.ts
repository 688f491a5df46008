import { arbiterRefused, listArbiter, pushSwaps } from '../arbiter/remote.ts';
import { fetchObjects } from '../arbiter/shared.ts';
import { quietly } from '../base/files.ts';
import { messageOf, Refusal, type Unreadable } from '../base/refusal.ts';
import { sleep } from '../base/time.ts';
import { writeCommits } from '../git/commits.ts';
import { readHistory } from '../git/history.ts';
import { listRefs, type Swap, swapRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { readSource } from '../records/sources.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { awaitCorrections } from './awaiting.ts';
import { readOpenBoard } from './listing.ts';
import { mergeRecords } from './merge.ts';
import { type BoardRecord, CLOSED, keyOf, keyOfRef, OPEN, refOf, refsOfKey } from './records.ts';
import { isBoardRef, parseRecord, swapsTo } from './store.ts';

type Refs = Map<string, string>;

/** Every key, or those that are open on either side together with the ones listed. */
export type Scope = 'all' | string[];

export interface Pulled {
  received: number;
  unreadable: Unreadable[];
  /** What would bring the arbiter level with this clone, a group of swaps for each key. */
  unsent: Swap[][];
}

/** Merges the arbiter's records into this clone. Fetched commits get no ref until then, so no prune can eat one. */
export async function pullBoard(repo: Repo, remote: string, theirs: Refs, scope: Scope = []): Promise<Pulled> {
  const { ours, keys } = differences(repo, theirs, scope);
  const headsIn = (refs: Refs, key: string) =>
    refsOfKey(key).flatMap((name) => (refs.has(name) ? [{ name, oid: refs.get(name) as string }] : []));
  const heads = keys.map((key) => [...headsIn(ours, key), ...headsIn(theirs, key)]);
  await fetchObjects(
    repo,
    remote,
    keys.flatMap((key) => headsIn(theirs, key).map(({ oid }) => oid)),
  );
  const history = readHistory(
    repo,
    heads.flat().map(({ oid }) => oid),
  );
  const pulled: Pulled = { received: 0, unreadable: [], unsent: [] };
  const local: Swap[][] = [];
  const settle = (key: string, name: string, oid: string) => {
    const [here, there] = [ours, theirs].map((refs) => swapsTo(key, refs, name, oid)) as [Swap[], Swap[]];
    if (here.some(moves)) local.push(here);
    if (there.some(moves)) pulled.unsent.push(there.filter(moves));
  };
  const merged: { record: BoardRecord; parents: string[] }[] = [];
  for (const [index, key] of keys.entries()) {
    const all = [...new Map(heads[index]?.map((head) => [head.oid, head])).values()];
    const latest = all.filter((head) => !all.some((other) => other !== head && history.reaches(other.oid, head.oid)));
    if (latest.length === 1 && latest[0]) settle(key, latest[0].name, latest[0].oid);
    else {
      const records = readSource(pulled.unreadable, key, () =>
        latest
          .map(({ name, oid }) => [parseRecord({ name, subject: history.subject(oid) })])
          .reduce(([a, ...aside], [b]) => [...mergeRecords(a as BoardRecord, b as BoardRecord), ...aside]),
      );
      merged.push(...(records ?? []).map((record) => ({ record, parents: latest.map(({ oid }) => oid) })));
    }
  }
  const commits = writeCommits(
    repo,
    merged.map(({ record, parents }) => ({ parents, message: JSON.stringify(record) })),
  );
  for (const [index, { record }] of merged.entries()) {
    settle(keyOf(record.kind, record.id), refOf(record), commits[index] as string);
  }
  if (swapRefs(repo, local.flat())) {
    const redone = local.flat().filter((swap) => swap.ref.startsWith(CLOSED) && swap.from && moves(swap));
    quietly(() =>
      awaitCorrections(
        repo,
        redone.map(({ ref, from }) => parseRecord({ name: ref, subject: history.subject(from as string) })),
      ),
    );
    return { ...pulled, received: local.length };
  }
  const again = [...(scope === 'all' ? keys : scope), ...merged.map(({ record }) => keyOf(record.kind, record.id))];
  return pullBoard(repo, remote, theirs, again);
}

export interface Synced {
  status: 'synced' | 'local';
  received: number;
  sent: number;
  unreadable: Unreadable[];
}

const KEYS_PER_PUSH = 400;

/** Exchanges records with the arbiter until both hold the same. `listing` saves asking it first. */
export async function syncBoard(repo: Repo, scope: Scope = 'all', listing?: Refs): Promise<Synced> {
  const remote = arbiterOf(repo);
  const synced: Synced = { status: remote ? 'synced' : 'local', received: 0, sent: 0, unreadable: [] };
  if (!remote) return synced;
  for (let tries = 1; tries <= 20; tries++) {
    const theirs = (tries === 1 && listing) || (await listArbiter(repo, remote)).refs;
    const { received, unreadable, unsent } = await pullBoard(repo, remote, theirs, scope);
    synced.received += received;
    let lost = false;
    while (unsent.length && !lost) {
      const batch = unsent.splice(0, KEYS_PER_PUSH);
      const outcomes = await pushSwaps(repo, remote, batch.flat(), true);
      lost = outcomes.some(({ status }) => status !== 'done');
      // In an atomic push, every ref fails along with the one that lost or was refused.
      const refusal = outcomes.find(
        (outcome) => outcome.status === 'refused' && !/rejected\] \(atomic/.test(outcome.why),
      );
      if (refusal?.status === 'refused') throw arbiterRefused(remote, 'the board', refusal.why);
      if (!lost) synced.sent += batch.length;
    }
    if (!lost) return { ...synced, unreadable };
    await sleep(Math.random() * 25 * tries);
  }
  throw new Refusal({ reason: 'board-busy', message: `The board on ${remote} kept changing. Run this again.` });
}

/** Syncs for a command that must record even when offline. Gives the reason if the arbiter was not reached. */
export const trySync = (repo: Repo, keys: string[]): Promise<string | undefined> =>
  syncBoard(repo, keys).then(
    () => undefined,
    (error) => (error instanceof Refusal ? error.blockers[0]?.message : messageOf(error)),
  );

/** Runs a change to the board between two syncs, so that it starts from the latest records and is sent at once. */
export async function withSync<T>(repo: Repo, keys: string[], change: () => T): Promise<T & { unsent?: string }> {
  const failed = await trySync(repo, keys);
  const result = change();
  const unsent = failed ?? (await trySync(repo, keys));
  // This fills the cache, so that the next hook need not.
  quietly(() => readOpenBoard(repo));
  return { ...result, unsent };
}

const moves = ({ from, to }: Swap): boolean => from !== to;

function differences(repo: Repo, theirs: Refs, scope: Scope): { ours: Refs; keys: string[] } {
  const named = scope === 'all' ? [CLOSED] : scope.map((key) => CLOSED + key);
  const ours = listRefs(repo, [OPEN, ...(named.length > 100 ? [CLOSED] : named)]);
  const wanted = (ref: string) => (scope === 'all' ? isBoardRef(ref) : ref.startsWith(OPEN));
  const open = [...ours.keys(), ...theirs.keys()].filter(wanted).map(keyOfRef);
  const differs = (key: string) => refsOfKey(key).some((ref) => ours.get(ref) !== theirs.get(ref));
  const keys = [...new Set([...open, ...(scope === 'all' ? [] : scope)])].filter(differs);
  if (scope !== 'all' && keys.length) {
    for (const [ref, oid] of listRefs(repo, keys.length > 100 ? [CLOSED] : keys.map((key) => CLOSED + key)))
      ours.set(ref, oid);
  }
  return { ours, keys: keys.filter(differs) };
}

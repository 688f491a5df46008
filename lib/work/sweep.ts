import { fetchObjects, type Shared, swapShared } from '../arbiter/shared.ts';
import { writeTrunk } from '../arbiter/write-trunk.ts';
import { listAttempts } from '../attempts/attempts.ts';
import { endAttempt, forgetUnfinished } from '../attempts/end.ts';
import { cli } from '../base/cli.ts';
import { quietly } from '../base/files.ts';
import type { Item } from '../base/items.ts';
import { messageOf, type Unreadable } from '../base/refusal.ts';
import { itemKey, patchItem } from '../board/item-records.ts';
import { changeBoard } from '../board/store.ts';
import { trySync } from '../board/sync.ts';
import { buildCommit } from '../git/commits.ts';
import { presentObjects, resolveObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { requireWritable } from '../git/writable.ts';
import { findCarriers } from '../landing/accept.ts';
import { holdersOf, settleIntegration } from '../landing/integration.ts';
import { recordMerged } from '../landing/merged.ts';
import { readIntegration, withLandings } from '../landing/records.ts';
import { sweepEdit } from '../ledger/edits.ts';
import { type Entry, openEntries } from '../ledger/files.ts';
import { hasTerminalFolder, isFinished, isTerminal } from '../ledger/layout.ts';
import { type Leftover, leftovers } from '../ledger/questions.ts';
import { type Ledger, readMarked } from '../ledger/read.ts';
import { isTouched } from '../ledger/sidecar.ts';
import type { Lock } from '../locks/locks.ts';
import { carryLocks } from './carry-locks.ts';
import { readStanding, type Standing } from './standing.ts';

export interface Swept {
  status: 'swept' | 'dry-run' | 'refused' | 'unknown';
  released: string[];
  /** Locks that changed hands during the sweep, and were left. */
  moved: string[];
  refused: { item: string; why: string }[];
  cleared: { item: string; what: Leftover[] }[];
  /** What could not be cleared, because the trunk cannot be written. */
  left: { item: string; what: Leftover[] }[];
  unwritable?: string;
  /** Finished items whose sidecar holds an answer. They are left whole. */
  answered: string[];
  unreadable: Unreadable[];
}

export async function sweep(repo: Repo, { dryRun = false } = {}): Promise<Swept> {
  if (!dryRun) requireWritable(repo);
  return sweepStanding(repo, await readStanding(repo), dryRun);
}

/** Releases the locks of finished work and clears leftover question state. Released locks leave `standing`. */
export async function sweepStanding(repo: Repo, standing: Standing, dryRun = false): Promise<Swept> {
  const { ledger, unreadable } = standing;
  if (!dryRun) await carryLocks(repo, standing.shared);
  const finished = await finishedLocks(repo, standing);
  const isAnswered = ({ files, sidecar }: Entry) =>
    files.some(({ folder }) => isFinished(folder)) && sidecar?.questions?.some(isTouched);
  const answered = [...ledger.entries.values()].filter(isAnswered).map(({ item }) => item.id);
  const swept: Swept = {
    status: 'swept',
    released: [],
    moved: [],
    refused: [],
    cleared: listLeftovers(ledger),
    left: [],
    answered,
    unreadable,
  };
  if (dryRun)
    return {
      ...swept,
      status: unreadable.length ? 'unknown' : 'dry-run',
      released: finished.map(({ item }) => item.id),
    };

  const outcomes = await swapShared(
    repo,
    standing.shared,
    finished.map(({ ref, oid }) => ({ ref, from: oid, to: undefined })),
  );
  const gone = finished.filter(({ item, entry }, index) => {
    const outcome = outcomes[index];
    if (outcome?.status === 'refused') swept.refused.push({ item: item.id, why: outcome.why });
    else if (outcome?.status === 'lost' && outcome.found) swept.moved.push(item.id);
    else return swept.released.push(item.id) && standing.locks.delete(entry);
    return false;
  });
  if (swept.cleared.length) Object.assign(swept, await clearLeftovers(repo, standing));
  await closeRecords(repo, standing, gone).catch((error) =>
    unreadable.push({ source: 'the landing records', problem: messageOf(error) }),
  );
  return { ...swept, status: swept.refused.length ? 'refused' : unreadable.length ? 'unknown' : 'swept' };
}

/** The locks whose work the trunk proves to be finished. Neither a branch, a holder nor age counts. */
export async function finishedLocks(
  repo: Repo,
  { locks, ledger, board, shared, unreadable }: Standing,
): Promise<(Lock & { item: Item })[]> {
  const named = [...locks.values()].filter((lock): lock is Lock & { item: Item } => !!lock.item);
  const submissions = named.flatMap(({ item, oid }) => {
    const submission = hasTerminalFolder(item) ? undefined : board.record(item)?.submission;
    return submission?.lock === oid ? [{ ...submission, item }] : [];
  });
  await fetchSubmissions(
    repo,
    shared,
    submissions.map(({ head }) => head),
  );
  const trees = resolveObjects(
    repo,
    submissions.flatMap(({ head, base }) => [`${head}^{tree}`, `${base}^{tree}`]),
  );
  for (const { item, head } of submissions.filter((_, index) => !trees[2 * index]))
    unreadable.push({
      source: `the submission of ${item.id}`,
      problem: `its commit ${head} is not here. Sweep in the clone that made it, or run ${cli(`requeue ${item.id}`)}`,
    });
  const nonEmpty = submissions.filter((_, index) => trees[2 * index] && trees[2 * index] !== trees[2 * index + 1]);
  // A damaged landing record is named when the records are closed.
  const holders = nonEmpty.map(({ item, head }) => quietly(() => holdersOf(repo, item, head)) ?? [head]);
  const carriers = nonEmpty.length
    ? findCarriers(repo, [...new Set(holders.flat())], shared.trunk.published)
    : new Map();
  const merged = new Set(
    nonEmpty.filter((_, index) => holders[index]?.some((oid) => carriers.has(oid))).map(({ lock }) => lock),
  );
  return named.filter(({ entry, oid }) => merged.has(oid) || isAtRest(ledger, entry));
}

/** After a squash the trunk does not bring the submitted commit. One that no branch has may be gone, and fails a fetch. */
async function fetchSubmissions(repo: Repo, { remote, remoteRefs }: Shared, heads: string[]): Promise<void> {
  if (!remote || presentObjects(repo, heads).length === heads.length) return;
  const listed = new Set(remoteRefs?.values());
  for (const isListed of [true, false])
    await fetchObjects(
      repo,
      remote,
      heads.filter((head) => listed.has(head) === isListed),
    ).catch(() => {});
}

export const listLeftovers = ({ entries }: Ledger): Swept['cleared'] =>
  [...entries.values()]
    .map((entry) => ({ item: entry.item.id, what: leftovers(entry) }))
    .filter(({ what }) => what.length);

function isAtRest({ entries }: Ledger, entry: string): boolean {
  const files = entries.get(entry)?.files ?? [];
  return files.length > 0 && files.every(({ folder }) => isTerminal(folder));
}

async function clearLeftovers(repo: Repo, { shared }: Standing): Promise<Partial<Swept>> {
  let cleared: Swept['cleared'] = [];
  const write = await writeTrunk(repo, shared, (tip) => {
    const marked = readMarked(repo, tip);
    cleared = listLeftovers(marked);
    const items = [...marked.entries.values()].filter((entry) => leftovers(entry).length);
    const changes = new Map(
      openEntries(
        repo,
        items.map(({ item }) => ({ item, at: tip })),
      ).flatMap((opened) => [...sweepEdit(opened)]),
    );
    return changes.size ? buildCommit(repo, tip, changes, 'Clear leftover question state') : undefined;
  });
  return write.status === 'unwritable' ? { cleared: [], left: cleared, unwritable: write.why } : { cleared };
}

/** Brings this clone's records into line with the work that is now finished. */
async function closeRecords(
  repo: Repo,
  { shared, ledger, board, locks }: Standing,
  gone: (Lock & { item: Item })[],
): Promise<void> {
  const released = new Map(gone.map(({ entry, oid }) => [entry, oid]));
  forgetUnfinished(repo, (entry) => released.has(entry) || isAtRest(ledger, entry));
  const attempts = (gone.length ? listAttempts(repo, (entry) => released.has(entry)) : []).filter(({ state }) =>
    ['active', 'submitted'].includes(state),
  );
  if (attempts.length || readIntegration(repo).landings.length) {
    await withLandings(repo, () => {
      recordMerged(repo, shared.trunk, attempts);
      settleIntegration(repo, shared.trunk);
    });
  }
  for (const attempt of attempts) endAttempt(repo, attempt, 'finished');
  const items = gone.map(({ item }) => item).filter((item) => board.record(item) && !locks.has(item.entry));
  if (items.length === 0) return;
  const close = () => ({ closed: true, resume: false, submission: undefined });
  changeBoard(repo, (transaction) => items.map((item) => patchItem(transaction, item, close)), items.map(itemKey));
  await trySync(repo, items.map(itemKey));
}

import { type RefListing, readRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { readCache, writeCache } from '../records/cache.ts';
import { type BoardRecord, OPEN, refOf } from './records.ts';
import { type Board, parseBoard } from './store.ts';

/** Checked records by their ref, each with its commit. */
type Known = Record<string, [oid: string, record: BoardRecord]>;

const FEW = 50;

/**
 * The open board, listed in one process with the `others` refs. git says each time which commits it consists of.
 * A commit never changes, so one that has been read and checked is not opened again, unless `afresh`.
 */
export function readOpenBoard(repo: Repo, others: string[] = [], afresh = false): Board & { listing: RefListing } {
  const cached = afresh ? undefined : readCache<Known>(repo, 'board');
  const listing = readRefs(repo, [OPEN, ...others], { subjects: !cached });
  const known: Known = {};
  const unread = listing.refs.filter(({ name, oid }) => {
    const entry = cached?.[name];
    if (entry?.[0] === oid) known[name] = entry;
    return !known[name] && name.startsWith(OPEN);
  });
  const names = unread.length > FEW ? [OPEN] : unread.map(({ name }) => name);
  const opened = cached && unread.length ? readRefs(repo, names) : { refs: unread, broken: [] };
  const broken = [...new Set([...listing.broken, ...opened.broken])];
  const { records, unreadable } = parseBoard({ refs: opened.refs, broken });
  const oids = new Map(opened.refs.map(({ name, oid }) => [name, oid]));
  for (const record of records) known[refOf(record)] = [oids.get(refOf(record)) as string, record];

  const entries = Object.values(known);
  if (records.length || (cached && Object.keys(cached).length > entries.length + FEW)) writeCache(repo, 'board', known);
  return { records: entries.map(([, record]) => record), unreadable, listing };
}

import { Refusal, type Unreadable } from '../base/refusal.ts';
import { compare } from '../base/text.ts';
import { writeCommits } from '../git/commits.ts';
import { BROKEN_REF, type Ref, type RefListing, readRefs, type Swap, swapRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { parseJson, unreadable } from '../records/json.ts';
import { readSource } from '../records/sources.ts';
import {
  type BoardRecord,
  CLOSED,
  type Kind,
  keyOf,
  keyOfRef,
  OPEN,
  type RecordOf,
  recordSchema,
  refOf,
  refsOfKey,
} from './records.ts';

export interface Board {
  records: BoardRecord[];
  unreadable: Unreadable[];
}

/** The records among listed refs. A damaged one is named, and the others are still read. */
export function parseBoard({ refs, broken }: RefListing): Board {
  const problems = broken.filter(isBoardRef).map((source) => ({ source, problem: BROKEN_REF }));
  const records = refs.flatMap(
    (ref) => (isBoardRef(ref.name) && readSource(problems, ref.name, () => parseRecord(ref))) || [],
  );
  return { records, unreadable: problems };
}

export const readBoard = (repo: Repo, patterns = [OPEN]): Board => parseBoard(readRefs(repo, patterns));

export const ofKind = <K extends Kind>({ records }: Board, kind: K): RecordOf<K>[] =>
  records.filter((record): record is RecordOf<K> => record.kind === kind);

/** One record, open or closed. A damaged one throws. */
export const readRecord = <K extends Kind>(repo: Repo, kind: K, id: string): RecordOf<K> | undefined =>
  readStored(repo, [keyOf(kind, id)]).get(keyOf(kind, id))?.record as RecordOf<K> | undefined;

/** What a change sees and does. Everything that it puts is stored in one transaction. */
export interface Transaction {
  get<K extends Kind>(kind: K, id: string): RecordOf<K> | undefined;
  put(record: BoardRecord): void;
}

/** Runs `change` against the local board, and again whenever another writer got there first. `keys` are read in one go. */
export function changeBoard<T>(repo: Repo, change: (board: Transaction) => T, keys: string[] = []): T {
  for (let tries = 0; tries < 200; tries++) {
    const seen = readStored(repo, keys);
    const look = (key: string) => (seen.has(key) ? seen : seen.set(key, readStored(repo, [key]).get(key))).get(key);
    const written = new Map<string, BoardRecord>();
    const result = change({
      get: <K extends Kind>(kind: K, id: string) =>
        (written.get(keyOf(kind, id)) ?? look(keyOf(kind, id))?.record) as RecordOf<K> | undefined,
      put: (record) => void written.set(keyOf(record.kind, record.id), record),
    });
    const puts = [...written].map(([key, record]) => ({ key, record, old: look(key)?.ref }));
    const commits = writeCommits(
      repo,
      puts.map(({ record, old }) => ({ parents: old ? [old.oid] : [], message: JSON.stringify(record) })),
    );
    const swaps = puts.flatMap(({ key, record, old }, index) =>
      swapsTo(key, new Map(old && [[old.name, old.oid]]), refOf(record), commits[index] as string),
    );
    if (swapRefs(repo, swaps)) return result;
  }
  throw new Refusal({ reason: 'board-busy', message: 'The board kept changing. Run this again.' });
}

/** The swaps that leave `key` with one ref, at `oid`. */
export const swapsTo = (key: string, present: Map<string, string>, target: string, oid: string): Swap[] =>
  refsOfKey(key).map((ref) => ({ ref, from: present.get(ref), to: ref === target ? oid : undefined }));

export function parseRecord({ name, subject }: Pick<Ref, 'name' | 'subject'>): BoardRecord {
  const record = parseJson(recordSchema, subject, name);
  if (refOf(record) !== name) throw unreadable(name, 'its record belongs under another name');
  return record;
}

export const isBoardRef = (name: string): boolean => name.startsWith(OPEN) || name.startsWith(CLOSED);

function readStored(repo: Repo, keys: string[]): Map<string, { ref: Ref; record: BoardRecord } | undefined> {
  const stored: ReturnType<typeof readStored> = new Map(keys.map((key) => [key, undefined]));
  if (keys.length === 0) return stored;
  const { refs, broken } = readRefs(repo, keys.flatMap(refsOfKey));
  const damaged = broken.find((name) => stored.has(keyOfRef(name)));
  if (damaged) throw unreadable(damaged, BROKEN_REF);
  const found = refs.map((ref) => ({ ref, record: parseRecord(ref) }));
  for (const each of found.sort((a, b) => compare(a.record.updatedAt, b.record.updatedAt))) {
    // A kill in the middle of a transaction can leave both refs. The later record is the true one.
    const stale = stored.get(keyOfRef(each.ref.name))?.ref;
    if (stale) swapRefs(repo, [{ ref: stale.name, from: stale.oid, to: undefined }]);
    stored.set(keyOfRef(each.ref.name), each);
  }
  return stored;
}

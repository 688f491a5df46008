import * as z from 'zod/mini';
import { compare } from '../base/text.ts';
import { lazily, type Parsed, timestamp, v1 } from '../records/json.ts';
import { briefingShape } from './briefing.ts';

const text = () => z.string();
const maybe = () => z.optional(text());

export const askerSchema = lazily(() =>
  z.object({
    role: z.enum(['primary', 'worker', 'subagent']),
    session: maybe(),
    branch: maybe(),
    /** A fingerprint of the checkout, since its path is nobody else's business. */
    checkout: maybe(),
    attempt: maybe(),
  }),
);

const endingSchema = lazily(() =>
  z.object({
    uid: text(),
    at: timestamp(),
    how: z.enum(['answered', 'withdrawn', 'cleared']),
    /** The wording that was answered. */
    question: text(),
    answer: maybe(),
    option: z.optional(z.number()),
    by: maybe(),
  }),
);

const raised = () => ({
  v: v1(),
  id: text(),
  /** Names one opening of the key. */
  uid: text(),
  /** Changes when the human has to see it again. */
  revision: text(),
  askedAt: timestamp(),
  updatedAt: timestamp(),
  askedBy: askerSchema(),
  /** The outbox entry that it came from, so that publishing twice changes nothing. */
  source: maybe(),
  closed: z.optional(endingSchema()),
  /** How earlier openings ended, and answers that lost a race. */
  earlier: z.array(endingSchema()),
});

const decisionSchema = lazily(() =>
  z.object({ kind: z.literal('decision'), ...raised(), ...briefingShape(), blocks: z.array(text()) }),
);

const waitSchema = lazily(() =>
  z.object({ kind: z.literal('wait'), ...raised(), title: text(), nextCheck: timestamp() }),
);

const answerSchema = lazily(() =>
  z.object({
    /** The opening or ledger question that it answers. */
    key: text(),
    question: text(),
    answer: text(),
    at: timestamp(),
  }),
);

/** What every clone should know about an item, beyond the ledger. Its `id` is the item's entry. */
const itemSchema = lazily(() =>
  z.object({
    kind: z.literal('item'),
    v: v1(),
    id: text(),
    updatedAt: timestamp(),
    answers: z.array(answerSchema()),
    /** Set while an issue waits for its next attempt. */
    resume: z.optional(z.boolean()),
    /** Runs in a row that ended with no outcome. */
    failures: z.optional(z.number()),
    submission: z.optional(z.object({ lock: text(), head: text(), base: text(), at: maybe() })),
    closed: z.optional(z.boolean()),
  }),
);

export const recordSchema = lazily(() => z.discriminatedUnion('kind', [decisionSchema(), waitSchema(), itemSchema()]));

export type Asker = Parsed<typeof askerSchema>;
export type Ending = Parsed<typeof endingSchema>;
export type Answer = Parsed<typeof answerSchema>;
export type Decision = Parsed<typeof decisionSchema>;
export type Wait = Parsed<typeof waitSchema>;
export type ItemRecord = Parsed<typeof itemSchema>;
export type BoardRecord = Decision | Wait | ItemRecord;
export type Kind = BoardRecord['kind'];
export type RecordOf<K extends Kind> = Extract<BoardRecord, { kind: K }>;

const ROOT = 'refs/turnkeeper/';
export const OPEN = `${ROOT}open/`;
export const CLOSED = `${ROOT}closed/`;

/** `decision/db`. Lower case, because a file system may not tell `DB` from `db`. */
export const keyOf = (kind: Kind, id: string): string => `${kind}/${id.toLowerCase()}`;

/** The key for a question whose own key turned out to be taken. */
export const spareKey = (id: string, uid: string): string => `${id.slice(0, 110)}-${uid.slice(0, 4)}`;

export const keyOfRef = (ref: string): string => ref.slice(ref.indexOf('/', ROOT.length) + 1);

export const refOf = (record: BoardRecord): string =>
  `${record.closed ? CLOSED : OPEN}${keyOf(record.kind, record.id)}`;

export const refsOfKey = (key: string): string[] => [OPEN + key, CLOSED + key];

/** Enough endings to tell a reopened key from a stale copy. Older ones stay in the ref's history. */
export const lastEndings = (endings: (Ending | undefined)[]): Ending[] =>
  [...new Map(endings.flatMap((each) => (each ? [[`${each.uid} ${each.at}`, each] as const] : []))).values()]
    .sort((a, b) => compare(a.at, b.at))
    .slice(-20);

import { fingerprint } from '../base/ids.ts';
import type { Item } from '../base/items.ts';
import { LIMITS } from '../base/limits.ts';
import { messageOf } from '../base/refusal.ts';
import { clip, oneLine } from '../base/text.ts';
import { gateField, listField, parseDocument, textField } from '../documents/front-matter.ts';
import { fromText, sections } from '../documents/markdown.ts';
import { readTexts } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { type Folder, locate, pathsOf } from './layout.ts';
import { parseSidecar, type Question } from './sidecar.ts';

/** What the ledger needs from one file. It is cached, so absent stands for false or empty. */
export interface Facts {
  /** Why the file cannot be read. */
  problem?: string;
  title?: string;
  needsAnswers?: true;
  humanOnly?: true;
  triaged?: true;
  /** Slugs of the items that must be finished first. */
  after?: string[];
  /** How many times answers were applied to it. */
  applied?: number;
  /** The id of each question that those answered, once for each time. */
  appliedTo?: string[];
  /** Of a flagged item, a fingerprint of its body, which is all that a bare flag can be asking about. */
  wording?: string;
  /** Only a sidecar has these. */
  questions?: Question[];
}

/** Everything that the ledger holds about one item. */
export interface Entry {
  item: Item;
  /** Its own file. There should be exactly one. */
  files: (Facts & { path: string; folder: Folder })[];
  sidecar?: Facts & { path: string };
}

export const APPLIED = /^applied answers\b/i;

/** The questions and answers in one section of applied answers. */
export const appliedRows = (section: string): { id?: string; question: string; answer: string }[] =>
  section
    .split(/^### +/m)
    .slice(1)
    .map((row) => {
      const [, id, question = '', answer = ''] = /^(?:(q\d+|flag): )?(.*)([\s\S]*)/.exec(row) ?? [];
      return { id, question: fromText(question), answer: fromText(answer.trim()) };
    });

/** Never throws: a bad file is a fact too. Text past the size limit is passed as null. */
export function readFacts(path: string, text: string | null): Facts {
  try {
    if (text === null) return { problem: 'it is larger than the limit of 1 MB' };
    if (!locate(path)?.folder) return { questions: parseSidecar(text) };
    const document = parseDocument(text);
    const title = textField(document, 'title') ?? /^# +(.+)/m.exec(document.body)?.[1];
    const after = listField(document, path.startsWith('work/specs/') ? 'taskedAfter' : 'blockedBy');
    const applied = sections(document.body, APPLIED);
    const needsAnswers = gateField(document, 'needsAnswers') || undefined;
    const appliedTo = applied.flatMap(appliedRows).flatMap(({ id }) => id ?? []);
    return {
      title: title && clip(oneLine(title), 200),
      needsAnswers,
      wording: needsAnswers && fingerprint(oneLine(document.body)),
      humanOnly: gateField(document, 'humanOnly') || undefined,
      triaged: !!textField(document, 'triaged') || undefined,
      after: after.length ? after : undefined,
      applied: applied.length || undefined,
      appliedTo: appliedTo.length ? appliedTo : undefined,
    };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

export function groupEntries(files: Iterable<[string, Facts]>): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [path, facts] of files) {
    const { item, folder } = locate(path) ?? {};
    if (!item) continue;
    const entry = entries.get(item.entry) ?? { item, files: [] };
    entries.set(item.entry, entry);
    if (folder) entry.files.push({ path, folder, ...facts });
    else entry.sidecar = { ...facts, path };
  }
  return entries;
}

/** An entry together with the text of its files, by path. */
export type Opened = Entry & { texts: Map<string, string> };

/** Opens items as they stand in commits, in one batch. The empty string stands for the index. */
export function openEntries(repo: Repo, wanted: { item: Item; at: string }[]): Opened[] {
  const names = wanted.flatMap(({ item, at }) => pathsOf(item).map((path) => `${at}:${path}`));
  const found = readTexts(repo, names, LIMITS.document).values();
  return wanted.map(({ item }) => {
    const files = pathsOf(item).flatMap((path) => {
      const text: string | null | undefined = found.next().value;
      return text === undefined ? [] : [[path, text] as const];
    });
    const entry = groupEntries(files.map(([path, text]) => [path, readFacts(path, text)])).get(item.entry);
    return { item, files: [], ...entry, texts: new Map(files.map(([path, text]) => [path, text ?? ''])) };
  });
}

export const openEntry = (repo: Repo, item: Item, at: string): Opened => openEntries(repo, [{ item, at }])[0] as Opened;

/** What is wrong with an entry's files. */
export function problemsOf({ item, files, sidecar }: Entry): { source: string; problem: string }[] {
  const bad = [...files, sidecar].flatMap((file) =>
    file?.problem ? { source: file.path, problem: file.problem } : [],
  );
  const [first, second] = files;
  return first && second ? [...bad, { source: first.path, problem: `${item.id} is also at ${second.path}` }] : bad;
}

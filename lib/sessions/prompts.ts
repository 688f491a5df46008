import { join } from 'node:path';
import * as z from 'zod/mini';
import { listFolder, removeFile } from '../base/files.ts';
import { fingerprint } from '../base/ids.ts';
import type { Unreadable } from '../base/refusal.ts';
import { clip, oneLine } from '../base/text.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { visibleText } from '../receipts/words.ts';
import { lazily, type Parsed, readJson, timestamp, v1, writeJson } from '../records/json.ts';
import { readSource } from '../records/sources.ts';

// A session that sits waiting on a question which never went through `ask`.

const promptSchema = lazily(() =>
  z.object({ v: v1(), id: z.string(), worktree: z.string(), excerpt: z.string(), since: timestamp() }),
);

export type Prompt = Parsed<typeof promptSchema>;

const folder = (repo: Repo) => join(repo.stateDir, 'prompts');

export const promptId = (session: string): string => `prompt-${fingerprint(session)}`;

export function recordPrompt(repo: Repo, session: string, question: string): void {
  const id = promptId(session);
  const prompt: Prompt = { v: 1, id, worktree: repo.cwd, excerpt: clip(oneLine(question), 300), since: now() };
  writeJson(join(folder(repo), `${id}.json`), prompt);
}

export const clearPrompt = (repo: Repo, id: string): boolean =>
  /^prompt-\w+$/.test(id) && removeFile(join(folder(repo), `${id}.json`));

export const listPrompts = (repo: Repo, problems: Unreadable[]): Prompt[] =>
  listFolder(folder(repo)).flatMap(
    (name) => readSource(problems, name, () => readJson(promptSchema, join(folder(repo), name))) ?? [],
  );

/** The question that a reply ends in, with the options listed under it, if it ends in one. */
export function closingQuestion(reply: string): string | undefined {
  if (!/[?？؟]/.test(reply)) return undefined;
  const rows = visibleText(reply)
    .slice(-4000)
    .trim()
    .split('\n')
    .filter((row) => row.trim());
  const isQuestion = (row = '') => /[?？؟][\s*_)）"'”’」]*$/.test(row);
  const at = isQuestion(rows.at(-1)) ? rows.length - 1 : rows.findLastIndex((row) => !/^\s*([-*•]|\w[.)])\s/.test(row));
  const row = rows[at];
  const options = rows.slice(at + 1);
  // A quotation or a heading asks nothing of the reader.
  if (!row || !isQuestion(row) || /^\s*[>#]/.test(row)) return undefined;
  return [row.length > 300 ? `…${row.slice(-280)}` : row, ...options].join(' ');
}

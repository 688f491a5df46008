import { join } from 'node:path';
import * as z from 'zod/mini';
import { listFolder, removeFile } from '../base/files.ts';
import { fingerprint } from '../base/ids.ts';
import type { Unreadable } from '../base/refusal.ts';
import { clip, oneLine } from '../base/text.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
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

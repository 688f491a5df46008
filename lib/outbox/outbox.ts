import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { listFolder, quietly, readText, writeAtomic } from '../base/files.ts';
import { randomId } from '../base/ids.ts';
import { isSlug, tryItem } from '../base/items.ts';
import { LIMITS } from '../base/limits.ts';
import type { Unreadable } from '../base/refusal.ts';
import { compare } from '../base/text.ts';
import { now } from '../base/time.ts';
import { briefingShape } from '../board/briefing.ts';
import { askerSchema } from '../board/records.ts';
import { type Repo, requireRoot } from '../git/repo.ts';
import { git, nulSeparated } from '../git/run.ts';
import { lazily, type Parsed, parseJson, timestamp, unreadable, v1, writeJson } from '../records/json.ts';
import { readSource } from '../records/sources.ts';
import { nestedPlaces, pathDown } from './places.ts';

// A sandbox may make .git read-only to the agent. What it has to say then waits here for a hook, which runs outside.

export const OUTBOX = '.turnkeeper/outbox';

const common = () => ({ v: v1(), uid: z.string(), at: timestamp() });
const key = () => z.string().check(z.refine(isSlug));
const item = () => z.string().check(z.refine((text) => !!tryItem(text)));
const maybe = () => z.optional(z.string());

const entrySchema = lazily(() =>
  z.discriminatedUnion('kind', [
    z.object({
      ...common(),
      kind: z.literal('ask'),
      id: key(),
      askedBy: askerSchema(),
      blocks: z.array(item()),
      ...briefingShape(),
    }),
    z.object({
      ...common(),
      kind: z.literal('wait'),
      id: key(),
      askedBy: askerSchema(),
      title: z.string(),
      nextCheck: timestamp(),
    }),
    z.object({ ...common(), kind: z.literal('clear'), id: key() }),
    z.object({ ...common(), kind: z.literal('finished'), id: item(), report: z.string() }),
    z.object({
      ...common(),
      kind: z.literal('handoff'),
      id: item(),
      reason: z.string(),
      summary: z.string(),
      remaining: z.string(),
      evidence: maybe(),
    }),
  ]),
);

export type OutboxEntry = Parsed<typeof entrySchema>;

type Unstamped<Entry> = Entry extends unknown ? Omit<Entry, keyof ReturnType<typeof common>> : never;

export interface Posted {
  root: string;
  path: string;
  entry: OutboxEntry;
}

export function post(repo: Repo, entry: Unstamped<OutboxEntry>): void {
  const open = (root: string) => writeAtomic(join(root, OUTBOX, '.gitignore'), '*\n') ?? join(root, OUTBOX);
  const top = requireRoot(repo);
  const folder = open(pathDown(top).find((each) => quietly(() => open(each))) ?? top);
  // A later word on the same matter replaces the earlier one.
  const name = `${entry.kind.replace('clear', 'wait')}-${entry.id.toLowerCase().replace(':', '-')}.json`;
  writeJson(join(folder, name), { v: 1, uid: randomId(), at: now(), ...entry } as OutboxEntry);
}

/** What waits in these checkouts, oldest first. A link or a committed file could speak for anyone, and is passed over. */
export function readOutboxes(repo: Repo, roots: string[], problems: Unreadable[]): Posted[] {
  const posted = [...new Set([...roots, ...nestedPlaces(repo, roots)])].flatMap(
    (root) =>
      readSource(problems, join(root, OUTBOX), () => {
        const folder = join(root, OUTBOX);
        if (![folder, join(folder, '..')].every((path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory()))
          return [];
        const names = listFolder(folder).filter((name) => /^(ask|wait|finished|handoff)-.+\.json$/.test(name));
        const tracked = names.length
          ? nulSeparated(git({ cwd: folder, env: outsideHook(repo.env) }, ['ls-files', '-z']))
          : [];
        return names
          .filter((name) => !tracked.includes(name))
          .flatMap((name) => {
            const path = join(folder, name);
            const entry = readSource(problems, path, () => readEntry(path));
            return entry ? [{ root, path, entry }] : [];
          });
      }) ?? [],
  );
  return posted.sort((a, b) => compare(a.entry.at, b.entry.at));
}

export function readEntry(path: string): OutboxEntry | undefined {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile()) return undefined;
  if (stat.size > 2 * LIMITS.document) throw unreadable(path, 'it is larger than the limit of 2 MB');
  const text = readText(path);
  return text === undefined ? undefined : parseJson(entrySchema, text, path);
}

const outsideHook = (env: NodeJS.ProcessEnv) => ({
  ...env,
  GIT_DIR: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_WORK_TREE: undefined,
});

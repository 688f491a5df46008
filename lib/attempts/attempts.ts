import { join } from 'node:path';
import * as z from 'zod/mini';
import { listFolder, readText, writeAtomic } from '../base/files.ts';
import { type Item, parseItem } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import type { Repo } from '../git/repo.ts';
import { readJson, timestamp, v1, writeJson } from '../records/json.ts';

const attemptSchema = z.object({
  v: v1,
  /** `<entry>.<random>`. */
  id: z.string(),
  item: z.string(),
  branch: z.string(),
  /** Where the branch left the trunk. A continued attempt keeps its predecessor's. */
  base: z.string(),
  startedAt: timestamp,
  /** The checkout's path when it was claimed. `attemptAt` still finds the attempt after a move. */
  checkout: z.string(),
  /** The lock commit, stored before the swap. Whoever has it owns the lock. A review has none. */
  lock: z.optional(z.string()),
  /**
   * claiming: the claim has not finished. active: at work. submitted: complete, and locked until it is on the
   * trunk. ended: the lock is gone. review: a checkout of someone's submission.
   */
  state: z.enum(['claiming', 'active', 'submitted', 'ended', 'review']),
  /** The process that is making the claim, so that a killed claim can be told from one in progress. */
  claimer: z.optional(z.object({ pid: z.number(), started: z.string() })),
  /** HEAD at the last `complete`, or the commit under review. */
  submitted: z.optional(z.string()),
  /** Made with --fresh: it supersedes the item's attempts on other branches. */
  fresh: z.optional(z.boolean()),
  endedAt: z.optional(timestamp),
  outcome: z.optional(z.enum(['released', 'bounced', 'requeued', 'finished'])),
});

export type Attempt = z.infer<typeof attemptSchema>;

const folder = (repo: Repo) => join(repo.stateDir, 'attempts');

export const attemptFile = (repo: Repo, id: string): string => join(folder(repo), `${id}.json`);

export const itemOfAttempt = (attempt: Attempt): Item => parseItem(attempt.item);

export const readAttempt = (repo: Repo, id: string): Attempt | undefined =>
  id.includes('/') ? undefined : readJson(attemptSchema, attemptFile(repo, id));

export function saveAttempt(repo: Repo, attempt: Attempt): Attempt {
  writeJson(attemptFile(repo, attempt.id), attempt);
  return attempt;
}

/** This clone's attempts, oldest first: all of them, or those whose entry passes `wanted`. */
export function listAttempts(repo: Repo, wanted: (entry: string) => boolean = () => true): Attempt[] {
  return listFolder(folder(repo))
    .filter((name) => name.endsWith('.json') && wanted(name.replace(/\.\w+\.json$/, '')))
    .flatMap((name) => readAttempt(repo, name.slice(0, -'.json'.length)) ?? [])
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}

/** The attempts that did work on an item, oldest first. Reviews and unfinished claims are left out. */
export const attemptsOf = (repo: Repo, item: Item): Attempt[] =>
  listAttempts(repo, (entry) => entry === item.entry).filter(({ state }) => state !== 'review' && state !== 'claiming');

/** A checkout's private git folder names its attempt, so the link survives a move and dies with the checkout. */
const pointer = (gitDir: string) => join(gitDir, 'turnkeeper-attempt');

export const bindCheckout = (checkout: Repo, attempt: Attempt): void =>
  writeAtomic(pointer(checkout.gitDir), `${attempt.id}\n`);

/** The attempt last started in a checkout, whatever its state. */
export function attemptAt(repo: Repo, gitDir = repo.gitDir): Attempt | undefined {
  const id = readText(pointer(gitDir))?.trim();
  return id ? readAttempt(repo, id) : undefined;
}

/** The attempt that a command acts as: the one given with --attempt, or this checkout's. */
export function actingAttempt(repo: Repo, item: Item, id?: string): Attempt | undefined {
  const attempt = id ? readAttempt(repo, id) : attemptAt(repo);
  if (attempt?.item === item.id) return attempt;
  if (!id) return undefined;
  throw new Refusal({
    reason: 'no-attempt',
    message: `${item.id} has no attempt ${id} in this clone.`,
    next: 'turnkeeper status',
  });
}

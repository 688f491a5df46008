import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { cli } from '../base/cli.ts';
import { listFolder, removeFile, writeAtomic } from '../base/files.ts';
import { type Item, parseItem } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { compare } from '../base/text.ts';
import { openCheckout, type Repo } from '../git/repo.ts';
import { findCheckout } from '../git/worktrees.ts';
import { lazily, type Parsed, readJson, timestamp, v1, writeJson } from '../records/json.ts';

const attemptSchema = lazily(() =>
  z.object({
    v: v1(),
    /** `<entry>.<random>`. */
    id: z.string(),
    item: z.string(),
    branch: z.string(),
    /** Where the branch left the trunk. A continued attempt keeps its predecessor's. */
    base: z.string(),
    /** The branch's tip when this attempt began. */
    from: z.string(),
    /** The branch as this attempt last saw it on the arbiter, which is the lease for its next push. */
    pushed: z.optional(z.string()),
    startedAt: timestamp(),
    /** The checkout's path when it was claimed. `attemptsAt` still finds the attempt after a move. */
    checkout: z.string(),
    /** The lock commit, stored before the swap. Whoever has it owns the lock. A review has none. */
    lock: z.optional(z.string()),
    /**
     * claiming: the claim has not finished. active: at work. submitted: complete, and locked until it is on the
     * trunk. ended: the lock is gone. review: a checkout of someone's submission.
     */
    state: z.enum(['claiming', 'active', 'submitted', 'ended', 'review']),
    /** HEAD at the last `complete`, or the commit under review. */
    submitted: z.optional(z.string()),
    /** Where the submission leaves the trunk. */
    submittedOn: z.optional(z.string()),
    /** The report of an agent that said it was finished but could not run `complete` itself. */
    report: z.optional(z.string()),
    /** The decision that it was bounced with. */
    asked: z.optional(z.string()),
    endedAt: z.optional(timestamp()),
    outcome: z.optional(z.enum(['released', 'bounced', 'requeued', 'finished'])),
  }),
);

export type Attempt = Parsed<typeof attemptSchema>;

const folder = (repo: Repo) => join(repo.stateDir, 'attempts');

export const attemptFile = (repo: Repo, id: string): string => join(folder(repo), `${id}.json`);

export const entryOfAttempt = (id: string): string => id.replace(/\.\w+$/, '');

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
    .flatMap((name) => (name.endsWith('.json') ? name.slice(0, -'.json'.length) : []))
    .filter((id) => wanted(entryOfAttempt(id)))
    .flatMap((id) => readAttempt(repo, id) ?? [])
    .sort(byStart);
}

/** The attempts that did work on an item, oldest first. Reviews and unfinished claims are left out. */
export const attemptsOf = (repo: Repo, item: Item): Attempt[] =>
  listAttempts(repo, (entry) => entry === item.entry).filter(({ state }) => state !== 'review' && state !== 'claiming');

/** A checkout's private git folder names its attempts, so the link survives a move and dies with the checkout. */
const links = (gitDir: string) => join(gitDir, 'turnkeeper-attempts');

export function bindCheckout(checkout: Repo, attempt: Attempt): void {
  writeAtomic(join(links(checkout.gitDir), attempt.id), '');
  for (const old of attemptsAt(checkout)) {
    if (old.id !== attempt.id && (old.state === 'ended' || old.item === attempt.item)) unbindCheckout(checkout, old);
  }
}

export const unbindCheckout = (checkout: Pick<Repo, 'gitDir'>, { id }: Attempt): boolean =>
  removeFile(join(links(checkout.gitDir), id));

/** The attempts of a checkout, oldest first. An ended one stays until the next claim there. */
export const attemptsAt = (repo: Repo, gitDir = repo.gitDir): Attempt[] =>
  listFolder(links(gitDir))
    .flatMap((id) => readAttempt(repo, id) ?? [])
    .sort(byStart);

/** The attempt at work in this checkout. */
export const activeAttempt = (repo: Repo): Attempt | undefined =>
  attemptsAt(repo).findLast(({ state }) => state === 'active');

/** The attempt that a command acts as: the one given with --attempt, or this checkout's. */
export function actingAttempt(repo: Repo, item: Item, id?: string): Attempt | undefined {
  const attempt = id ? readAttempt(repo, id) : attemptsAt(repo).findLast((each) => each.item === item.id);
  if (attempt?.item === item.id) return attempt;
  if (!id) return undefined;
  throw new Refusal({
    reason: 'no-attempt',
    message: `${item.id} has no attempt ${id} in this clone.`,
    next: cli('status'),
  });
}

/** The checkout that an attempt is bound to, if it is still there. */
export function checkoutOf(repo: Repo, attempt: Attempt): Repo | undefined {
  const isBound = (gitDir: string) => existsSync(join(links(gitDir), attempt.id));
  if (isBound(repo.gitDir)) return repo;
  const path = findCheckout(repo, isBound);
  return path && existsSync(join(path, '.git')) ? openCheckout(repo, path) : undefined;
}

const byStart = (a: Attempt, b: Attempt) => compare(a.startedAt, b.startedAt);

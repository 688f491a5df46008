import { type Attempt, itemOfAttempt, readAttempt } from '../attempts/attempts.ts';
import { cli } from '../base/cli.ts';
import type { Blocker } from '../base/refusal.ts';
import { shellQuote } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import type { Worktree } from '../git/worktrees.ts';
import { findCarriers } from '../landing/accept.ts';
import { type Holding, holdingBlocker, holds } from '../landing/holds.ts';
import { INTEGRATION_BRANCH, type Landed, readIntegration, readLanded } from '../landing/records.ts';
import type { Trunk } from '../trunk/trunk.ts';

export interface Subject<Checkout = Worktree> {
  worktree: Checkout;
  /** Undefined for a worktree that we did not make. */
  attempt: Attempt | undefined;
}

type Head = Pick<Worktree, 'path' | 'branch' | 'head'>;

/** For each worktree, what is lacking in the proof that its commits are preserved. It reads no remote. */
export function proveCommits(repo: Repo, trunk: Trunk, subjects: Subject<Head>[]): Blocker[][] {
  const integration = readIntegration(repo);
  const records = subjects.map(({ attempt }) => {
    if (!attempt || attempt.state === 'review') return undefined;
    const all: Omit<Landed, 'v'>[] = [
      ...integration.landings.filter(({ item }) => item === attempt.item),
      ...[readLanded(repo, itemOfAttempt(attempt)) ?? []].flat(),
    ];
    const own = all.find((landing) => landing.attempt === attempt.id);
    const isLater = (other: Attempt | undefined) =>
      other && other.branch !== attempt.branch && other.startedAt > attempt.startedAt;
    const replacement = all.find((landing) => isLater(readAttempt(repo, landing.attempt ?? '')));
    return replacement ? { landing: replacement, superseded: true } : own && { landing: own, superseded: false };
  });
  const landings = records.flatMap((record) => record?.landing ?? []);
  const heads = [
    ...subjects.flatMap(({ worktree }, index) => (records[index] ? [] : (worktree.head ?? []))),
    ...landings.flatMap(({ onto, submitted, carrier }) => (onto === trunk.name ? [] : [submitted, carrier])),
  ];
  const onTrunk = findCarriers(repo, heads, trunk.tips);
  const holdings = new Map<string, Holding>();
  for (const onto of new Set(landings.map((landing) => landing.onto))) {
    const carriers = landings.filter((landing) => landing.onto === onto).map(({ carrier }) => carrier);
    const found =
      onto === trunk.name
        ? trunkHolds(repo, trunk, carriers)
        : holds(repo, onto, onto === INTEGRATION_BRANCH ? integration.tip : undefined, carriers);
    for (const [index, carrier] of carriers.entries()) holdings.set(`${onto} ${carrier}`, found[index] as Holding);
  }

  return subjects.map(({ worktree, attempt }, index) => {
    const { landing, superseded } = records[index] ?? {};
    const blockers = attempt
      ? headMoved(worktree, attempt, superseded ? undefined : expectedHead(attempt, landing))
      : [];
    if (attempt?.state === 'review') return blockers;
    const pending = (item: string): Blocker[] => [
      ...blockers,
      {
        reason: 'landing-pending',
        message: `A landing of ${item} was begun and not finished.`,
        next: cli(`land ${item}`),
      },
    ];
    if (landing && onTrunk.has(landing.submitted)) return blockers;
    if (integration.intent && (integration.intent.item === attempt?.item || landing?.onto === INTEGRATION_BRANCH))
      return pending(integration.intent.item);
    if (!landing) {
      const working = attempt?.state === 'active' || attempt?.state === 'claiming';
      const held = !worktree.head || onTrunk.has(worktree.head);
      return held && !working ? blockers : [...blockers, notAccepted(worktree, attempt, trunk)];
    }
    if (!superseded && attempt?.submitted && expectedHead(attempt, landing) !== landing.submitted)
      return [...blockers, notAccepted(worktree, attempt, trunk)];
    const holding = holdings.get(`${landing.onto} ${landing.carrier}`) as Holding;
    if (holding.status === 'held' || onTrunk.has(landing.carrier)) return blockers;
    if (landing.pending) return pending(landing.item);
    // A rebase of the trunk gives the work another commit, which can be recorded.
    const mend = landing.onto === trunk.name && { next: cli(`land ${landing.item} --merged`) };
    return [...blockers, ...holdingBlocker(holding).map((blocker) => ({ ...blocker, ...mend }))];
  });
}

/** What reached the trunk by another way may be newer than what was submitted. */
const expectedHead = (attempt: Attempt, landing?: Omit<Landed, 'v'>): string | undefined =>
  landing?.how === 'merged' && attempt.state === 'ended' ? landing.submitted : attempt.submitted;

function trunkHolds(repo: Repo, trunk: Trunk, carriers: string[]): Holding[] {
  const held = findCarriers(repo, carriers, trunk.tips);
  return carriers.map((carrier) => ({
    status: held.get(carrier) === carrier ? 'held' : 'not-held',
    branch: trunk.name,
    recorded: carrier,
    found: trunk.tip,
  }));
}

function headMoved({ branch, head, path }: Head, attempt: Attempt, expected: string | undefined): Blocker[] {
  if (branch !== attempt.branch) {
    const message = `HEAD is on ${branch ?? 'no branch'}, and the attempt's branch is ${attempt.branch}.`;
    const next = `git -C ${shellQuote(path)} switch ${attempt.branch}`;
    return [
      {
        reason: 'head-moved',
        message,
        next,
        recorded: expected ?? attempt.branch,
        found: head,
        branch: branch ?? null,
      },
    ];
  }
  if (!expected || head === expected) return [];
  const message = `HEAD is at ${head}, and ${expected} was submitted. Submit and land the new commits, or record that they were merged.`;
  return [
    {
      reason: 'head-moved',
      message,
      next: `git -C ${shellQuote(path)} log --oneline ${expected.slice(0, 12)}..`,
      recorded: expected,
      found: head,
    },
  ];
}

function notAccepted({ path, head }: Head, attempt: Attempt | undefined, trunk: Trunk): Blocker {
  const what = attempt ? `Nothing is landed for ${attempt.item}` : `${trunk.name} does not hold this worktree's work`;
  const message = `${what}. If it was merged elsewhere, fetch first. If it is abandoned, a human can run: git worktree remove ${shellQuote(path)}`;
  return { reason: 'not-accepted', message, next: 'git fetch', recorded: null, found: head };
}

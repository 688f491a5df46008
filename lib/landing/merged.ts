import { type Attempt, checkoutOf, itemOfAttempt, saveAttempt } from '../attempts/attempts.ts';
import type { Item } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { now } from '../base/time.ts';
import { currentBranch, isAncestor, listRefs, resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import type { Trunk } from '../trunk/trunk.ts';
import { findCarriers } from './accept.ts';
import { holdersOf } from './integration.ts';
import { type Landing, saveLanded } from './records.ts';

/** Records the finished attempts whose work the trunk holds: their branch as it is now, or else what they submitted. */
export function recordMerged(repo: Repo, trunk: Trunk, attempts: Attempt[]): void {
  if (attempts.length === 0) return;
  const branches = listRefs(repo, ['refs/heads/work/']);
  const headsOf = ({ branch, base, submitted }: Attempt) =>
    [branches.get(`refs/heads/${branch}`), submitted].filter((oid): oid is string => !!oid && oid !== base);
  const carriers = findCarriers(repo, attempts.flatMap(headsOf), trunk.tips);
  for (const attempt of attempts) {
    const submitted = headsOf(attempt).find((oid) => carriers.has(oid));
    if (!submitted) continue;
    const carrier = carriers.get(submitted) as string;
    const { item, id } = attempt;
    saveLanded(repo, itemOfAttempt(attempt), {
      item,
      attempt: id,
      submitted,
      carrier,
      onto: trunk.name,
      how: 'merged',
      at: now(),
    });
  }
}

/** Proves that the trunk holds an attempt's work, or else this checkout's, and records that. */
export function acceptMerge(repo: Repo, item: Item, trunk: Trunk, attempt: Attempt | undefined): Landing {
  const checkout = attempt && checkoutOf(repo, attempt);
  const branch = attempt
    ? branchOf(checkout?.gitDir === repo.gitDir ? repo : undefined, attempt, trunk)
    : currentBranch(repo);
  const head = attempt
    ? (resolveCommit(repo, `refs/heads/${branch}`) ??
      (checkout && resolveCommit(checkout, 'HEAD')) ??
      attempt.submitted)
    : resolveCommit(repo, 'HEAD');
  const empty = head === attempt?.base || (!attempt && branch === trunk.name);
  const holders = head && !empty ? holdersOf(repo, item, head) : [];
  const carriers = findCarriers(repo, holders, trunk.tips);
  const carrier = holders.map((oid) => carriers.get(oid)).find(Boolean);
  if (!head || !carrier) {
    const message = empty
      ? `${branch} has no work of its own for ${item.id}.`
      : `${trunk.name} does not hold the work at ${head}. If it was merged elsewhere, fetch first.`;
    throw new Refusal({ reason: 'not-accepted', message, next: 'git fetch', recorded: null, found: head });
  }
  if (attempt) Object.assign(attempt, saveAttempt(repo, { ...attempt, branch: branch as string, submitted: head }));
  return saveLanded(repo, item, {
    item: item.id,
    attempt: attempt?.id,
    branch,
    submitted: head,
    carrier,
    onto: trunk.name,
    how: 'merged',
    at: now(),
  });
}

/** The attempt's branch, or the one in its checkout if that goes on from there. */
function branchOf(checkout: Repo | undefined, { branch }: Attempt, trunk: Trunk): string {
  const current = checkout && currentBranch(checkout);
  if (!checkout || !current || current === trunk.name || /^(work|turnkeeper)\//.test(current)) return branch;
  const tip = resolveCommit(checkout, `refs/heads/${branch}`);
  const head = resolveCommit(checkout, 'HEAD');
  if (!tip || !head || !isAncestor(checkout, tip, head)) return branch;
  // A branch that was only started from the trunk has no work.
  const trunkLine = git(checkout, ['rev-list', '--first-parent', ...trunk.tips, `^${tip}`]);
  return trunkLine.includes(head) ? branch : current;
}

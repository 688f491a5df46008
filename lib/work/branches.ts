import { arbiterRefused, pushSwaps } from '../arbiter/remote.ts';
import { fetchObjects, type Shared } from '../arbiter/shared.ts';
import { type Attempt, checkoutOf, saveAttempt } from '../attempts/attempts.ts';
import type { Item } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { commitTree } from '../git/commits.ts';
import { mergeTrees } from '../git/history.ts';
import { diffTrees } from '../git/objects.ts';
import { currentBranch, isAncestor, listRefs, resolveCommit, swapRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { gitOrNo, tryGit } from '../git/run.ts';
import { findCarriers } from '../landing/accept.ts';
import { pathsOf } from '../ledger/layout.ts';

export interface Start {
  branch: string;
  /** The branch in this clone, if it is there. */
  local?: string;
  /** Where it should stand when work begins. */
  tip: string;
  base: string;
  pushed?: string;
}

/** An item's branches are `work/<entry>`, `work/<entry>+2` and so on. No slug has a plus, and the highest is the latest. */
export async function chooseBranch(
  repo: Repo,
  shared: Shared,
  item: Item,
  here: Map<string, string>,
  { fresh = false, chosen = '', earlier = [] as Attempt[] },
): Promise<Start> {
  const trunk = shared.trunk.tip as string;
  const stem = `refs/heads/work/${item.entry}`;

  const numberOf = (ref: string) =>
    ref === stem ? 1 : ref.startsWith(`${stem}+`) ? Number(ref.slice(stem.length + 1)) || 0 : 0;
  const highest = [...here.keys(), ...(shared.remoteRefs?.keys() ?? [])].reduce(
    (most, ref) => Math.max(most, numberOf(ref)),
    0,
  );
  const named = (number: number) => `work/${item.entry}${number > 1 ? `+${number}` : ''}`;
  const anew = (branch: string, tip = trunk) => ({ branch, tip, base: mergeBase(repo, tip, trunk) });
  const branch = chosen || named(fresh ? highest + 1 : highest);
  const [local, pushed] = [here.get(`refs/heads/${branch}`), shared.remoteRefs?.get(`refs/heads/${branch}`)];
  if (shared.remote && pushed) await fetchObjects(repo, shared.remote, [pushed]);
  const kept = pushed && (!local || isAncestor(repo, local, pushed)) ? pushed : local;
  if (!kept) return anew(branch);
  // A tip that this clone has already had was left behind on purpose, as by a rebase.
  const isKnown = earlier.some((attempt) => attempt.branch === branch && attempt.pushed === pushed);
  // Another machine went on from an older tip. Its line is continued, and this clone's commits stay on their branch.
  if (pushed && !isKnown && !isAncestor(repo, pushed, kept)) return anew(named(highest + 1), pushed);
  const carrier = findCarriers(repo, [kept], [trunk]).get(kept);
  if (carrier) return carrier === kept ? { ...anew(branch), local, pushed } : anew(named(highest + 1));
  const base = mergeBase(repo, kept, trunk);
  return { branch, local, pushed, base, tip: withAnswers(repo, item, kept, base, trunk) };
}

export const localBranches = (repo: Repo, { entry }: Item): Map<string, string> =>
  listRefs(repo, [`refs/heads/work/${entry}`, `refs/heads/work/${entry}+*`]);

/** A work branch that was renamed gets its name back as well, since the next claim looks for no other. */
export function restoreBranch(repo: Repo, attempt: Attempt): void {
  const ref = `refs/heads/${attempt.branch}`;
  const checkout = resolveCommit(repo, ref) ? undefined : checkoutOf(repo, attempt);
  const current = checkout && currentBranch(checkout);
  if (!checkout || !current) return;
  const moves = tryGit(repo, [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--format=%gs',
    `refs/heads/${current}`,
    '--',
  ]);
  if (moves.stdout.includes(`renamed ${ref} to `))
    swapRefs(repo, [{ ref, from: undefined, to: resolveCommit(checkout, 'HEAD') }]);
}

/** Sends an attempt's branch to the arbiter, so that another machine can go on with it. */
export async function pushBranch(repo: Repo, { remote, remoteRefs }: Shared, attempt: Attempt): Promise<Attempt> {
  const ref = `refs/heads/${attempt.branch}`;
  const tip = remote && resolveCommit(repo, ref);
  const there = remoteRefs?.get(ref);
  if (!remote || !tip || tip === there || (tip === attempt.base && !there)) return attempt;
  if (there && there !== attempt.pushed) {
    await fetchObjects(repo, remote, [there]);
    if (isAncestor(repo, tip, there)) return attempt;
  }
  // Only what this attempt started from, or pushed itself, may be overwritten.
  const from = !there || there === attempt.pushed || isAncestor(repo, there, tip) ? there : attempt.pushed;
  const [outcome] = await pushSwaps(repo, remote, [{ ref, from, to: tip }]);
  if (outcome?.status === 'done') return saveAttempt(repo, { ...attempt, pushed: tip });
  if (outcome?.status === 'refused')
    throw arbiterRefused(remote, `the branch ${attempt.branch}, so the lock stays`, outcome.why);
  const message = `${attempt.branch} on ${remote} has commits that this clone lacks, so the lock stays. Merge them, then run this again.`;
  throw new Refusal({
    reason: 'branch-diverged',
    message,
    next: `git pull --no-rebase ${remote} ${attempt.branch}`,
    recorded: attempt.pushed ?? null,
    found: outcome?.found,
  });
}

export const mergeBase = (repo: Repo, tip: string, ...others: string[]): string =>
  others.includes(tip) ? tip : (gitOrNo(repo, ['merge-base', tip, ...others]) ?? tip);

/** If the trunk has changed the item since, as an answer does, the branch takes the trunk in now, while it merges cleanly. */
function withAnswers(repo: Repo, item: Item, kept: string, base: string, trunk: string): string {
  if (item.type === 'issue' || diffTrees(repo, base, trunk, pathsOf(item)).size === 0) return kept;
  const [merge] = mergeTrees(repo, [[kept, trunk]]);
  return merge?.conflicts.length === 0
    ? commitTree(repo, merge.tree, [kept, trunk], `Merge the trunk, which changed ${item.id}`)
    : kept;
}

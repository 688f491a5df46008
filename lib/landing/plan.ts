import { cli } from '../base/cli.ts';
import { type Item, parseItem } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { lines, normalise } from '../base/text.ts';
import { type Changes, commitTree, writeCommits } from '../git/commits.ts';
import { type Merge, mergeTrees, readHistory } from '../git/history.ts';
import { commitsOnlyIn, isAncestor } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { git, IN_UTF8 } from '../git/run.ts';
import { type Opened, openEntries } from '../ledger/files.ts';
import { pathsOf, sidecarPath } from '../ledger/layout.ts';
import { isTouched } from '../ledger/sidecar.ts';
import { findCarriers, forkPoint } from './accept.ts';
import type { Landing } from './records.ts';

export interface Plan extends Pick<Landing, 'carrier' | 'how'> {
  /** Where the branch should end up. */
  to: string;
}

export interface Surroundings {
  trunkTips: string[];
  /** Commits that a correction replaces. Later work that was built on them lands without them. */
  replaced?: string[];
}

/** Works out how a submission lands on `tip`. It writes objects and moves no ref. */
export function planLanding(
  repo: Repo,
  tip: string,
  work: Pick<Landing, 'item' | 'submitted'>,
  around: Surroundings,
): Plan {
  const { submitted } = work;
  const { trunkTips, replaced = [] } = around;
  const carrier = findCarriers(repo, [submitted], [tip]).get(submitted);
  if (carrier) return { to: tip, carrier, how: 'lands-nothing' };
  const brought = commitsOnlyIn(repo, [submitted], [tip]);
  if (isAncestor(repo, tip, submitted) && !replaced.some((oid) => brought.has(oid))) {
    return { to: submitted, carrier: submitted, how: 'fast-forward' };
  }

  const item = parseItem(work.item);
  const onto = catchUp(repo, item, tip, submitted, trunkTips);
  const others = [onto, ...replaced.filter((oid) => oid !== submitted)];
  const own = readHistory(repo, [submitted], others);
  const base = own.commits.length ? forkPoint(repo, own, submitted, others) : submitted;
  if (!base) throw conflict(item, tip, ['(the histories are unrelated)']);
  const commits = own.commits.toReversed();
  const linear = commits.every((oid) => own.parents(oid).length === 1);
  const whole = () => {
    const message = `Land ${item.id}\n\n${commits.map((oid) => `- ${own.subject(oid)}`).join('\n')}`;
    return pick(repo, item, onto, { base, commit: submitted, message });
  };
  // Commit by commit where that works. A branch with merges, or whose steps conflict, may still land as one commit.
  const stepwise = commits.reduce<string | string[]>(
    (at, commit) =>
      typeof at === 'string' ? pick(repo, item, at, { base: own.parents(commit)[0] as string, commit }) : at,
    linear ? onto : [],
  );
  const to = typeof stepwise === 'string' ? stepwise : whole();
  if (typeof to !== 'string') throw conflict(item, tip, to);
  return { to, carrier: to, how: to === tip ? 'lands-nothing' : 'replay' };
}

/** Work that began on a newer trunk needs that trunk under it. */
function catchUp(repo: Repo, item: Item, tip: string, submitted: string, trunkTips: string[]): string {
  const own = readHistory(repo, [submitted], trunkTips);
  const fork = own.commits.length ? forkPoint(repo, own, submitted, trunkTips) : submitted;
  if (!fork || isAncestor(repo, fork, tip)) return tip;
  if (isAncestor(repo, tip, fork)) return fork;
  const [{ tree, conflicts }] = mergeTrees(repo, [[tip, fork]]) as [Merge];
  if (conflicts.length) throw conflict(item, tip, conflicts);
  return commitTree(repo, tree, [tip, fork], `Merge the trunk, for ${item.id}`);
}

/** Puts the change from `base` to `commit` on `tip`. Gives the new commit, or the paths that conflict. */
function pick(
  repo: Repo,
  item: Item,
  tip: string,
  change: { base: string; commit: string; message?: string },
): string | string[] {
  const { base, commit } = change;
  // git 2.39 cannot be told the merge base, so the tip's tree is given that base as its parent.
  const standIn = commitTree(repo, `${tip}^{tree}`, [base], 'stand-in');
  const [merge] = mergeTrees(repo, [[standIn, commit]]) as [Merge];
  const tree = merge.conflicts.length ? settleLedger(repo, item, merge, [base, tip, commit]) : merge.tree;
  if (!tree) return merge.conflicts;
  if (tree === git(repo, ['rev-parse', `${tip}^{tree}`])) return tip;
  const format = '--format=%an%x00%ae%x00%ad%x00%B';
  const [name, email, date, message = ''] = git(repo, [
    ...IN_UTF8,
    'rev-list',
    '-1',
    '--no-commit-header',
    '--date=raw',
    format,
    commit,
  ]).split('\0');
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
  return commitTree(repo, tree, [tip], change.message ?? message, author);
}

/** A conflict in the item's own ledger files is settled by rule, if the rule loses nobody's words. */
function settleLedger(repo: Repo, item: Item, { tree, conflicts }: Merge, commits: string[]): string | undefined {
  if (!conflicts.every((path) => pathsOf(item).includes(path))) return undefined;
  const [base, theirs, ours] = openEntries(
    repo,
    commits.map((at) => ({ item, at })),
  ) as [Opened, Opened, Opened];
  const rows = ({ files, texts }: Opened) => files.flatMap(({ path }) => lines(normalise(texts.get(path) ?? '')));
  const known = new Set([...rows(base), ...rows(ours)]);
  const moved = theirs.files[0]?.path !== base.files[0]?.path;
  if (moved || rows(theirs).some((row) => !known.has(row) && !/^needsAnswers:/i.test(row))) return undefined;
  const changes: Changes = new Map(pathsOf(item).map((path) => [path, ours.texts.get(path) ?? null]));
  const { sidecar } = theirs;
  const theirsWins = sidecar?.problem || sidecar?.questions?.some(isTouched) || ours.sidecar;
  if (sidecar && theirsWins) changes.set(sidecarPath(item), theirs.texts.get(sidecar.path) ?? null);
  const [settled] = writeCommits(repo, [
    { parents: [commitTree(repo, tree, [], 'stand-in')], message: 'stand-in', changes },
  ]);
  return git(repo, ['rev-parse', `${settled}^{tree}`]);
}

function conflict(item: Item, tip: string, paths: string[]): Refusal {
  const message = `${item.id} conflicts in ${paths.join(', ')}. Nothing was changed. Rebase its branch onto ${tip.slice(0, 12)}, then submit it again.`;
  return new Refusal({ reason: 'conflict', message, next: cli(`complete ${item.id}`), item: item.id, paths });
}

import { type Attempt, itemOfAttempt, readAttempt } from '../attempts/attempts.ts';
import { liveJob, runningJobs } from '../attempts/jobs.ts';
import { cli } from '../base/cli.ts';
import { isAlive } from '../base/processes.ts';
import { shellQuote } from '../base/text.ts';
import type { Ref } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { listWorktrees } from '../git/worktrees.ts';
import { checkHandoff } from '../handoff/check.ts';
import { findCarriers } from '../landing/accept.ts';
import { isTerminal } from '../ledger/layout.ts';
import { readLedger } from '../ledger/read.ts';
import { readCache, writeCache } from '../records/cache.ts';
import type { Trunk } from '../trunk/trunk.ts';
import { type SuspiciousItem, suspicious } from './items.ts';

export function deadJobs(repo: Repo): SuspiciousItem[] {
  return runningJobs(repo)
    .filter(({ runner }) => !isAlive(runner))
    .map(({ item, attempt, startedAt }) => {
      const locked = readAttempt(repo, attempt)?.state === 'active';
      const title = `The run of ${item} died${locked ? ', and its lock is still held' : ' before it recorded how it ended'}.`;
      return suspicious(
        locked ? 'run-died' : 'job-dead',
        item,
        title,
        cli(`requeue ${item} --attempt ${attempt}`),
        startedAt,
      );
    });
}

export function divergedLedger(repo: Repo, { name }: Trunk): SuspiciousItem {
  const path = listWorktrees(repo).find(({ branch }) => branch === name)?.path;
  return suspicious(
    'trunk-diverged',
    name,
    `${name} and its upstream have both changed the ledger. Until you pull into ${name}, only the upstream's questions show, and no item can be claimed.`,
    path ? `git -C ${shellQuote(path)} pull --rebase` : `git switch ${shellQuote(name)} && git pull --rebase`,
  );
}

export const RESCUED = 'refs/heads/turnkeeper/rescued/';

/** What a run set aside stays in view until a person has taken what they want and deleted the branch. */
export const rescuedWork = (refs: Ref[]): SuspiciousItem[] =>
  refs
    .filter(({ name }) => name.startsWith(RESCUED))
    .map(({ name }) => name.slice('refs/heads/'.length))
    .map((branch) =>
      suspicious(
        'rescued-work',
        branch,
        `An agent left work that did not fit on its branch. Take what you want from ${branch}, then delete that.`,
        `git branch -D ${shellQuote(branch)}`,
      ),
    );

/** Attempts that stopped with a rejected note, or that said they were finished and were never submitted. */
export function unfinishedWork(
  repo: Repo,
  unfinished: { id: string; branch: string }[],
  refs: Ref[],
  trunkTip?: string,
): SuspiciousItem[] {
  if (unfinished.length === 0) return [];
  const tips = new Map(refs.map(({ name, oid }) => [name, oid]));
  const cached = readCache<Record<string, string>>(repo, 'notes') ?? {};
  const verdicts: Record<string, string> = {};
  const found = unfinished.flatMap(({ id, branch }) => {
    const tip = tips.get(`refs/heads/${branch}`);
    const key = `${id} ${tip}`;
    if (cached[key] === '') verdicts[key] = '';
    const attempt = tip && cached[key] !== '' ? readAttempt(repo, id) : undefined;
    if (!attempt || !tip) return [];
    const { item } = attempt;
    if (attempt.state === 'active' && attempt.report !== undefined && !liveJob(repo, id)) {
      return suspicious(
        'not-submitted',
        item,
        `An agent said that ${item} is finished, and could not submit it.`,
        cli(`complete ${item} --attempt ${id}`),
      );
    }
    if (attempt.state !== 'ended') return [];
    verdicts[key] = cached[key] ?? rejection(repo, attempt, tip);
    const finished = () =>
      readLedger(repo, trunkTip)
        .entries.get(itemOfAttempt(attempt).entry)
        ?.files.some(({ folder }) => isTerminal(folder));
    if (!verdicts[key] || finished()) return [];
    const merged = `${key} ${trunkTip}`;
    verdicts[merged] = cached[merged] ?? String(!!trunkTip && findCarriers(repo, [tip], [trunkTip]).has(tip));
    if (verdicts[merged] === 'true') return [];
    return suspicious(
      'note-rejected',
      item,
      `The handoff note for ${item} was rejected. ${verdicts[key]}`,
      cli(`handoff seal ${item}`),
      attempt.endedAt,
    );
  });
  if (Object.keys(verdicts).some((key) => !(key in cached))) writeCache(repo, 'notes', verdicts);
  return found;
}

function rejection(repo: Repo, attempt: Attempt, tip: string): string {
  const [blocker] = checkHandoff(repo, { item: itemOfAttempt(attempt), bounds: attempt, tip, attempt }).blockers;
  return !blocker || ['no-note', 'earlier-round'].includes(blocker.reason)
    ? ''
    : blocker.message.replace(/ The line.*/s, '');
}

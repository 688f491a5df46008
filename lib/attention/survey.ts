import { statSync } from 'node:fs';
import { contactFile } from '../arbiter/remote.ts';
import { readShared, type Shared } from '../arbiter/shared.ts';
import { runningJobs } from '../attempts/jobs.ts';
import { cli } from '../base/cli.ts';
import { isAlive } from '../base/processes.ts';
import type { Unreadable } from '../base/refusal.ts';
import { shellQuote } from '../base/text.ts';
import { describeDuration } from '../base/time.ts';
import { pullBoard } from '../board/sync.ts';
import { forgottenWorktrees } from '../cleanup/forgotten.ts';
import type { Repo } from '../git/repo.ts';
import { asUnreadable, readSource } from '../records/sources.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { readAttention } from './attention.ts';
import { type Attention, attentionOf, type SuspiciousItem, suspicious } from './items.ts';
import { listAllLocks } from './stranded.ts';

/** `readAttention` for a reader who can wait: it asks the arbiter first, and also looks into the worktrees. */
export const surveyAttention = async (repo: Repo): Promise<Attention> => (await survey(repo, false)).attention;

export interface Idleness extends Omit<Attention, 'status'> {
  status: 'idle' | 'busy' | 'unknown';
  locked: string[];
  running: string[];
}

/** Idle means that nothing is open, locked, running or unaccounted for. */
export async function readIdleness(repo: Repo): Promise<Idleness> {
  const { attention, shared } = await survey(repo, true);
  const { items, unreadable } = attention;
  const locks = (shared && readSource(unreadable, 'the locks', () => listAllLocks(repo, shared))) || [];
  const locked = [...locks.values()].map(({ item, entry }) => item?.id ?? entry);
  const running = (readSource(unreadable, 'the jobs', () => runningJobs(repo)) ?? [])
    .filter(({ runner }) => isAlive(runner))
    .map(({ item }) => item);
  const status = unreadable.length ? 'unknown' : items.length + locked.length + running.length ? 'busy' : 'idle';
  return { status, items, unreadable, locked, running };
}

async function survey(repo: Repo, needShared: boolean): Promise<{ attention: Attention; shared?: Shared }> {
  const problems: Unreadable[] = [];
  let shared: Shared | undefined;
  try {
    shared = needShared || arbiterOf(repo) ? await readShared(repo) : undefined;
    if (shared?.remote && shared.remoteRefs)
      problems.push(...(await pullBoard(repo, shared.remote, shared.remoteRefs)).unreadable);
  } catch (error) {
    const { source, problem } = asUnreadable('the arbiter', error);
    const contact = statSync(contactFile(repo), { throwIfNoEntry: false });
    const age = contact?.size
      ? `The items shown are a copy from ${describeDuration(Date.now() - contact.mtimeMs)} ago`
      : 'It has never been reached';
    problems.push({
      source,
      problem: source.startsWith('the arbiter') ? `${problem.replace(/\.?$/, '.')} ${age}` : problem,
    });
  }
  const { items, unreadable } = readAttention(repo, { afresh: true });
  const more = forgottenItems(repo, problems);
  const sources = new Map([...problems, ...unreadable].map((each) => [each.source, each]));
  return { attention: attentionOf([...items, ...more], [...sources.values()]), shared };
}

export const forgottenItems = (repo: Repo, problems: Unreadable[]): SuspiciousItem[] =>
  (readSource(problems, 'the worktrees', () => forgottenWorktrees(repo, problems)) ?? []).map(
    ({ path, holds, since }) =>
      suspicious(
        'forgotten-worktree',
        path,
        `Nobody has claimed or touched ${path}, which has ${holds}.`,
        cli(`cleanup ${shellQuote(path)}`),
        since,
      ),
  );

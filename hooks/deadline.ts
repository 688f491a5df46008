import { activeAttempt, itemOfAttempt } from '../lib/attempts/attempts.ts';
import { dueFile, liveJob } from '../lib/attempts/jobs.ts';
import { readText, writeAtomic } from '../lib/base/files.ts';
import { describeDuration, since } from '../lib/base/time.ts';
import type { Repo } from '../lib/git/repo.ts';
import { checkHandoff, roundOf } from '../lib/handoff/check.ts';
import type { Verdict } from './event.ts';
import { howToHandOff } from './worker.ts';

/** Near a run's deadline, tells the agent to hand off. One call is denied for it, since every harness shows a denial. */
export async function deadlineNotice(repo: Repo, programs: string[]): Promise<Verdict> {
  const attempt = activeAttempt(repo);
  const told = attempt && readText(dueFile(repo, attempt.id));
  const deadline = attempt && told !== undefined && liveJob(repo, attempt.id)?.deadline;
  if (!attempt || !deadline || attempt.report !== undefined || programs.includes('turnkeeper')) return {};
  const round = roundOf(repo, itemOfAttempt(attempt), attempt);
  if (checkHandoff(repo, round).status === 'accepted') return {};
  const text = `turnkeeper: this run's deadline is in ${describeDuration(-since(deadline))}. Finish or hand off now.\n${await howToHandOff(repo, round, 'time_limit')}`;
  if (told) return { context: text };
  writeAtomic(dueFile(repo, attempt.id), 'told');
  return { block: `${text}\nThis one call was held back to tell you. You may repeat it.` };
}

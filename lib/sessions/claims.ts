import { existsSync } from 'node:fs';
import { checkoutOf, readAttempt } from '../attempts/attempts.ts';
import { hookedFile, liveJob } from '../attempts/jobs.ts';
import { callerOf } from '../base/caller.ts';
import { readText, writeAtomic } from '../base/files.ts';
import { lines } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import { sessionFile } from './sessions.ts';

// A session's hooks go on firing where it started, also when it has claimed into a worktree.

const activeClaims = (repo: Repo, session: string) =>
  lines(readText(sessionFile(repo, session, 'v1-claims')) ?? '')
    .flatMap((id) => readAttempt(repo, id) ?? [])
    .filter(({ state }) => state === 'active');

export function noteClaim(repo: Repo, attempt: string): void {
  const { session } = callerOf(repo.env);
  if (session)
    writeAtomic(
      sessionFile(repo, session, 'v1-claims'),
      [...activeClaims(repo, session).map(({ id }) => id), attempt].join('\n'),
    );
}

/** The checkouts of this session's claims, except those where a run or another worker has taken over. */
export const claimedElsewhere = (repo: Repo, session: string): Repo[] =>
  activeClaims(repo, session)
    .filter(({ id }) => !liveJob(repo, id))
    .flatMap((attempt) => checkoutOf(repo, attempt) ?? [])
    .filter((checkout) => checkout.gitDir !== repo.gitDir && !existsSync(hookedFile(checkout)));

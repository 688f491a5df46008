import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { activeAttempt } from '../attempts/attempts.ts';
import { type Caller, callerOf } from '../base/caller.ts';
import { listFolder, quietly, removeFile } from '../base/files.ts';
import { fingerprint } from '../base/ids.ts';
import { DAY } from '../base/time.ts';
import type { Asker } from '../board/records.ts';
import { currentBranch } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { readJson, v1, writeJson } from '../records/json.ts';

const sessionSchema = z.object({
  v: v1,
  role: z.enum(['primary', 'worker', 'subagent']),
  /** How often each cause has blocked a turn. */
  blocks: z.record(z.string(), z.number()),
  /** Blocks since a turn last ended. */
  running: z.number(),
  /** The start of the last block's text, which some harnesses send back as a prompt. */
  lastBlock: z.optional(z.string()),
  /** By receipt name: what the model was told at a prompt, what a worker relayed, and what the human was just shown. */
  offered: z.array(z.string()),
  relayed: z.array(z.string()),
  shown: z.array(z.string()),
});

export type Session = z.infer<typeof sessionSchema>;

export const sessionsFolder = (repo: Repo): string => join(repo.stateDir, 'sessions');

export const sessionFile = (repo: Repo, id: string, kind = 'json'): string => join(sessionsFolder(repo), `${fingerprint(id)}.${kind}`);

/** A damaged record starts the count again, which is still bounded. */
export const readSession = (repo: Repo, id: string): Session =>
  quietly(() => readJson(sessionSchema, sessionFile(repo, id))) ?? {
    v: 1,
    role: 'primary',
    blocks: {},
    running: 0,
    offered: [],
    relayed: [],
    shown: [],
  };

/** Runs `change` on a session, stores what it changed, and says whether that worked. */
export function changeSession<T>(repo: Repo, id: string, change: (session: Session) => T): { result: T; stored: boolean } {
  const session = readSession(repo, id);
  const before = JSON.stringify(session);
  const result = change(session);
  const stored = JSON.stringify(session) === before || !!quietly(() => writeJson(sessionFile(repo, id), session) ?? true);
  return { result, stored };
}

/** Counts are no record of anyone's work, so those of sessions long over can go. */
export function forgetOldSessions(repo: Repo): void {
  for (const name of listFolder(sessionsFolder(repo)).sort(() => Math.random() - 0.5).slice(0, 40)) {
    const path = join(sessionsFolder(repo), name);
    if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > 60 * DAY) removeFile(path);
  }
}

/** Who runs this command. A harness may tell its hooks, and not the agent's shell, that nobody is attending. */
export function whoCalls(repo: Repo): Caller {
  const caller = callerOf(repo.env);
  if (!caller.session || repo.env.TURNKEEPER_ROLE || caller.role === 'worker') return caller;
  return { ...caller, role: readSession(repo, caller.session).role };
}

export const checkoutMark = ({ gitDir }: Repo): string => fingerprint(gitDir);

export function askerHere(repo: Repo, { role, session }: Pick<Caller, 'role' | 'session'> = whoCalls(repo)): Asker {
  return { role, session, branch: currentBranch(repo), checkout: checkoutMark(repo), attempt: activeAttempt(repo)?.id };
}

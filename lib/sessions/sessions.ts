import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { activeAttempt } from '../attempts/attempts.ts';
import { type Caller, callerOf, type Role } from '../base/caller.ts';
import { listFolder, quietly, removeFile } from '../base/files.ts';
import { fingerprint } from '../base/ids.ts';
import { DAY } from '../base/time.ts';
import type { Asker } from '../board/records.ts';
import { currentBranch } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { lazily, type Parsed, readOwnJson, v1, writeOwnJson } from '../records/json.ts';

const sessionSchema = lazily(() =>
  z.object({
    v: v1(),
    role: z.enum(['primary', 'worker', 'subagent']),
    /** How often each cause has blocked a turn. */
    blocks: z.record(z.string(), z.number()),
    /** Blocks since a turn last ended. */
    running: z.number(),
    /** The question that a worker was told to put through `ask`. */
    question: z.optional(z.string()),
    /** The context was compacted, and the harness sends no session start for that. */
    compacted: z.optional(z.boolean()),
    /** By receipt name: what the model was told at a prompt, what a worker relayed, and what the human was just shown. */
    offered: z.array(z.string()),
    relayed: z.array(z.string()),
    shown: z.array(z.string()),
  }),
);

export type Session = Parsed<typeof sessionSchema>;

const sessionsFolder = (repo: Repo): string => join(repo.stateDir, 'sessions');

export const sessionFile = (repo: Repo, id: string, kind = 'json'): string =>
  join(sessionsFolder(repo), `${fingerprint(id)}.${kind}`);

const stored = new WeakMap<Session, string>();

/** A damaged record starts the count again, which is still bounded. `role` is the role that the session has now. */
export function readSession(repo: Repo, id: string, role?: Role): Session {
  const blank: Session = { v: 1, role: 'primary', blocks: {}, running: 0, offered: [], relayed: [], shown: [] };
  const session = quietly(() => readOwnJson(sessionSchema, sessionFile(repo, id))) ?? blank;
  stored.set(session, JSON.stringify(session));
  return Object.assign(session, role && { role });
}

/** Stores a session if it has changed. False if that failed. */
export const saveSession = (repo: Repo, id: string, session: Session): boolean =>
  stored.get(session) === JSON.stringify(session) ||
  !!quietly(() => writeOwnJson(sessionFile(repo, id), session) ?? true);

/** Counts are no record of anyone's work, so old ones can go. A few are looked at each time. */
export function forgetOldSessions(repo: Repo): void {
  for (const [folder, age] of [
    [sessionsFolder(repo), 60 * DAY],
    [join(repo.stateDir, 'firings'), DAY],
  ] as const) {
    const names = listFolder(folder);
    const from = Math.floor(Math.random() * Math.max(1, names.length - 200));
    for (const path of names.slice(from, from + 200).map((name) => join(folder, name))) {
      if (Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > age) removeFile(path);
    }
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

import { join } from 'node:path';
import type { Caller } from '../base/caller.ts';
import { listFolder, removeFile, writeAtomic } from '../base/files.ts';
import { fingerprint } from '../base/ids.ts';
import { type Asker, CLOSED, type Decision, keyOf } from '../board/records.ts';
import { ofKind, readBoard } from '../board/store.ts';
import type { Repo } from '../git/repo.ts';
import { checkoutMark } from './sessions.ts';

// An empty file for each agent that waits to hear an answer. Whoever removes the file tells it, so it is told once.

const folder = (repo: Repo) => join(repo.stateDir, 'awaiting');
const ANYONE = 'anyone';
const sessionMark = (session: string | undefined) => (session ? fingerprint(session) : ANYONE);

export function awaitAnswer(repo: Repo, id: string, { session, checkout }: Asker): void {
  writeAtomic(join(folder(repo), `v1 ${sessionMark(session)} ${checkout} ${id.toLowerCase()}`), '');
}

/** An agent that recorded the answer itself need not be told. */
export function stopAwaiting(repo: Repo, id: string, { session, agent }: Caller): void {
  if (!agent) return;
  for (const marker of markers(repo)) {
    if (marker.id === id.toLowerCase() && isFor(marker, repo, session)) removeFile(marker.path);
  }
}

/**
 * The closed decisions that this session has not heard about. `tell` marks one as heard. At its start, a session also
 * hears, once, about those that earlier sessions in this checkout asked.
 */
export function untoldAnswers(repo: Repo, session: string, open: { id: string }[], { inherit = false } = {}) {
  const isOpen = new Set(open.map(({ id }) => id.toLowerCase()));
  const wanted = markers(repo).filter(
    (marker) =>
      !isOpen.has(marker.id) && (isFor(marker, repo, session) || (inherit && marker.checkout === checkoutMark(repo))),
  );
  if (wanted.length === 0) return [];
  const refs = [...new Set(wanted.map(({ id }) => CLOSED + keyOf('decision', id)))].slice(0, 50);
  return ofKind(readBoard(repo, refs), 'decision').map((decision: Decision) => ({
    decision,
    tell(): boolean {
      const mine = wanted.filter(({ id }) => id === decision.id.toLowerCase());
      // The session that asked may still be alive, so its own marker stays, for it alone.
      for (const marker of mine.filter((each) => !isFor(each, repo, session))) {
        writeAtomic(join(folder(repo), `v1 ${marker.session} told ${marker.id}`), '');
      }
      return mine.filter(({ path }) => removeFile(path)).length > 0;
    },
  }));
}

function markers(repo: Repo) {
  return listFolder(folder(repo)).map((name) => {
    const [, session, checkout, id = ''] = name.split(' ');
    return { path: join(folder(repo), name), session, checkout, id };
  });
}

const isFor = (marker: ReturnType<typeof markers>[number], repo: Repo, session: string | undefined): boolean =>
  marker.session === ANYONE ? marker.checkout === checkoutMark(repo) : marker.session === sessionMark(session);

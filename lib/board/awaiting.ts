import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Caller } from '../base/caller.ts';
import { listFolder, removeFile, writeAtomic } from '../base/files.ts';
import { fingerprint } from '../base/ids.ts';
import type { Repo } from '../git/repo.ts';
import { decisionsOf, endOf, type Opening } from './openings.ts';
import type { BoardRecord, Decision } from './records.ts';

// An empty file for each agent that waits to hear an answer. Whoever removes the file tells it, so it is told once.
// It names one opening of a key, since the key may go to another question before the agent has heard.

const folder = (repo: Repo) => join(repo.stateDir, 'awaiting');
const ANYONE = 'anyone';
const sessionMark = (session: string | undefined) => (session ? fingerprint(session) : ANYONE);

/** It stays the same when the clone is moved. */
const checkoutName = ({ commonDir, gitDir }: Repo) => fingerprint(relative(commonDir, gitDir));

type Marker = Opening & { session: string; checkout: string };

const fileOf = (repo: Repo, { session, checkout, id, uid }: Marker) =>
  join(folder(repo), `v1 ${session} ${checkout} ${id} ${uid}`);

export function awaitAnswer(repo: Repo, { id, uid, askedBy, earlier }: Decision): void {
  const marker = { session: sessionMark(askedBy.session), checkout: checkoutName(repo), id: id.toLowerCase(), uid };
  writeAtomic(fileOf(repo, marker), '');
  // To one who asks again, a withdrawal is no longer news.
  for (const old of earlier.filter(({ how }) => how === 'withdrawn'))
    removeFile(fileOf(repo, { ...marker, uid: old.uid }));
}

/** A session that may have heard how one of these ended hears it again, if a sync has since changed the answer. */
export function awaitCorrections(repo: Repo, before: BoardRecord[]): void {
  const closed = before.filter((each): each is Decision => each.kind === 'decision' && !!each.askedBy.session);
  const now = closed.length ? decisionsOf(repo, closed) : [];
  for (const { id, uid, askedBy, closed: heard } of closed)
    if (endOf({ id, uid }, now)?.closed.answer !== heard?.answer)
      writeAtomic(
        fileOf(repo, { session: sessionMark(askedBy.session), checkout: 'told', id: id.toLowerCase(), uid }),
        '',
      );
}

/** An agent that recorded the answer itself need not be told. */
export function stopAwaiting(repo: Repo, uid: string, { session, agent }: Caller): void {
  for (const marker of agent ? markers(repo) : []) {
    if (marker.uid === uid && isFor(marker, repo, session)) removeFile(fileOf(repo, marker));
  }
}

/** A marker that hooks pass over, and that only the same caller finds again. */
const heardBy = (repo: Repo, session: string | undefined) => ({
  session: 'heard',
  checkout: `by${session ? sessionMark(session) : checkoutName(repo)}`,
});

/** The opening of `id` that the caller asked last. One that it has heard counts until the key is opened again. */
export function ownOpening(repo: Repo, id: string, session: string | undefined, openedAt = ''): Opening | undefined {
  const age = (marker: Marker) => statSync(fileOf(repo, marker), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isRepeat = (marker: Marker) =>
    marker.checkout === heardBy(repo, session).checkout && age(marker) > Date.parse(openedAt);
  return markers(repo)
    .filter((marker) => marker.id === id.toLowerCase() && (isFor(marker, repo, session) || isRepeat(marker)))
    .sort((a, b) => age(b) - age(a))[0];
}

/** The caller has heard how this opening ended. It is kept in mind if its key alone no longer leads to it. */
export function markHeard(repo: Repo, { id, uid }: Opening, session: string | undefined, isDisplaced: boolean): void {
  const heard = { ...heardBy(repo, session), id: id.toLowerCase(), uid };
  for (const marker of markers(repo).filter((each) => each.id === heard.id))
    if (isFor(marker, repo, session) || marker.checkout === heard.checkout) removeFile(fileOf(repo, marker));
  if (isDisplaced) writeAtomic(fileOf(repo, heard), '');
}

/**
 * The closed decisions that this session has not heard about. `tell` marks one as heard. At its start, a session also
 * hears, once, about those that earlier sessions in this checkout asked.
 */
export function untoldAnswers(repo: Repo, session: string, open: { uid?: string }[], { inherit = false } = {}) {
  const isOpen = new Set(open.map(({ uid }) => uid));
  const isWanted = (marker: Marker) =>
    isFor(marker, repo, session) || (inherit && marker.checkout === checkoutName(repo));
  const wanted = markers(repo).filter((marker) => !isOpen.has(marker.uid) && isWanted(marker));
  if (wanted.length === 0) return [];
  const openings = [...new Map(wanted.map((marker) => [marker.uid, marker])).values()].slice(0, 50);
  const decisions = decisionsOf(repo, openings);
  return openings.flatMap(({ id, uid }) => {
    const decision = endOf({ id, uid }, decisions);
    const tell = (): boolean => {
      const mine = wanted.filter((marker) => marker.uid === uid);
      // The session that asked may still be alive, so its own marker stays, for it alone.
      for (const marker of mine.filter((each) => !isFor(each, repo, session)))
        writeAtomic(fileOf(repo, { ...marker, checkout: 'told' }), '');
      return mine.filter((marker) => removeFile(fileOf(repo, marker))).length > 0;
    };
    return decision ? { decision, tell } : [];
  });
}

function markers(repo: Repo): Marker[] {
  return listFolder(folder(repo)).map((name) => {
    const [, session = '', checkout = '', id = '', uid = ''] = name.split(' ');
    return { session, checkout, id, uid };
  });
}

const isFor = (marker: Marker, repo: Repo, session: string | undefined): boolean =>
  marker.session === ANYONE ? marker.checkout === checkoutName(repo) : marker.session === sessionMark(session);

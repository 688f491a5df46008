import { fetchObjects, readShared, type Shared } from '../arbiter/shared.ts';
import { itemOfAttempt, readAttempt } from '../attempts/attempts.ts';
import { forgetUnfinished, listUnfinished } from '../attempts/end.ts';
import { pullBoard, type Synced, syncBoard } from '../board/sync.ts';
import { isAncestor } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { requireWritable } from '../git/writable.ts';
import { readNote } from '../handoff/check.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { carryLocks } from './carry-locks.ts';
import { publishOutboxes } from './outboxes.ts';

/** Publishes the outboxes, exchanges the board with the arbiter, and refreshes this clone's copy of the trunk. */
export async function sync(
  repo: Repo,
  { receiveOnly = false } = {},
): Promise<Synced & { published: number; lost: string[] }> {
  requireWritable(repo);
  const { published, stuck } = receiveOnly ? { published: 0, stuck: [] } : await publishOutboxes(repo);
  const remote = arbiterOf(repo);
  const shared = remote ? await readShared(repo) : undefined;
  const lost = shared && !receiveOnly ? await carryLocks(repo, shared) : [];
  const listing = shared?.remoteRefs;
  if (shared && !receiveOnly) await forgetContinued(repo, shared).catch(() => {});
  if (receiveOnly && remote && listing) {
    const { received, unreadable } = await pullBoard(repo, remote, listing);
    return { status: 'synced', received, sent: 0, published, lost, unreadable };
  }
  const synced = await syncBoard(repo, 'all', listing);
  return { ...synced, published, lost, unreadable: [...stuck, ...synced.unreadable] };
}

/** An ended attempt's note no longer matters once another clone has gone on with the branch and replaced it. */
async function forgetContinued(repo: Repo, { remote = '', remoteRefs }: Shared): Promise<void> {
  for (const { id, branch } of listUnfinished(repo)) {
    const [here, there] = [`refs/heads/${branch}`, remoteRefs?.get(`refs/heads/${branch}`)];
    const attempt = there ? readAttempt(repo, id) : undefined;
    if (!there || attempt?.state !== 'ended' || attempt.pushed === there) continue;
    await fetchObjects(repo, remote, [there]);
    const [ours, theirs] = [here, there].map((at) => readNote(repo, itemOfAttempt(attempt), at));
    if (ours !== theirs && !isAncestor(repo, there, here)) forgetUnfinished(repo, (_, each) => each === id);
  }
}

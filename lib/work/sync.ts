import { readShared } from '../arbiter/shared.ts';
import { forgetContinued } from '../attempts/end.ts';
import { pullBoard, type Synced, syncBoard } from '../board/sync.ts';
import type { Repo } from '../git/repo.ts';
import { requireWritable } from '../git/writable.ts';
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
  if (!receiveOnly) forgetContinued(repo, listing);
  if (receiveOnly && remote && listing) {
    const { received, unreadable } = await pullBoard(repo, remote, listing);
    return { status: 'synced', received, sent: 0, published, lost, unreadable };
  }
  const synced = await syncBoard(repo, 'all', listing);
  return { ...synced, published, lost, unreadable: [...stuck, ...synced.unreadable] };
}

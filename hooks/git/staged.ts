import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { attemptsAt, listAttempts } from '../../lib/attempts/attempts.ts';
import { cli } from '../../lib/base/cli.ts';
import type { Item } from '../../lib/base/items.ts';
import type { Blocker } from '../../lib/base/refusal.ts';
import type { Repo } from '../../lib/git/repo.ts';
import { operationInProgress } from '../../lib/git/worktrees.ts';
import { stagedNoteBlockers } from '../../lib/handoff/staged.ts';
import { introducedFaults, isCompletion, readChanges } from '../../lib/ledger/faults.ts';
import { describeHolder, lastSeenLocks, readHolders } from '../../lib/locks/locks.ts';

/** What is wrong with the staged ledger files and handoff notes at these paths. */
export async function stagedBlockers(repo: Repo, paths: string[]): Promise<Blocker[]> {
  const operation = operationInProgress(repo);
  const changes = readChanges(repo, paths, '', operation === 'merge' ? ['HEAD', 'MERGE_HEAD'] : ['HEAD']);
  // A merge, squash, rebase or cherry-pick carries a completion that someone else made.
  const completed =
    operation || ['SQUASH_MSG', 'MERGE_MSG'].some((name) => existsSync(join(repo.gitDir, name)))
      ? []
      : changes.filter(isCompletion).map(({ after }) => after.item);
  return [
    ...changes.flatMap(introducedFaults),
    ...(await heldByOthers(repo, completed)),
    ...stagedNoteBlockers(repo, paths),
  ];
}

async function heldByOthers(repo: Repo, items: Item[]): Promise<Blocker[]> {
  if (items.length === 0) return [];
  const locks = lastSeenLocks(repo);
  const ended = listAttempts(repo, (entry) => items.some((item) => item.entry === entry)).filter(
    ({ state }) => state === 'ended',
  );
  const harmless = new Set([...attemptsAt(repo), ...ended].map(({ lock }) => lock));
  const held = items.flatMap((item) => locks.get(item.entry) ?? []).filter(({ oid }) => !harmless.has(oid));
  const holders = await readHolders(
    repo,
    { remote: undefined },
    held.map(({ oid }) => oid),
  );
  return held.map(({ item }, index) => ({
    reason: 'held',
    message: `This completes ${item?.id}, which is held by ${holders[index]?.holder ? describeHolder(holders[index]) : 'another attempt'}.`,
    next: cli('status'),
  }));
}

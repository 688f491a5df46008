import { readShared, type Shared } from '../arbiter/shared.ts';
import type { Unreadable } from '../base/refusal.ts';
import { readBoard } from '../board/store.ts';
import { pullBoard } from '../board/sync.ts';
import type { Repo } from '../git/repo.ts';
import { byItem, type ItemBoard } from '../ledger/gates.ts';
import { type Ledger, readLedger } from '../ledger/read.ts';
import { type Lock, listLocks } from '../locks/locks.ts';

/** How all the work stands, from the arbiter itself. */
export interface Standing {
  shared: Shared;
  ledger: Ledger;
  board: ItemBoard;
  locks: Map<string, Lock>;
  unreadable: Unreadable[];
}

export async function readStanding(repo: Repo, given?: Shared): Promise<Standing> {
  const shared = given ?? (await readShared(repo));
  const locks = listLocks(repo, shared);
  const board =
    shared.remote && shared.remoteRefs ? await pulledBoard(repo, shared.remote, shared.remoteRefs) : readBoard(repo);
  const ledger = readLedger(repo, shared.trunk.tip);
  return { shared, ledger, board: byItem(board), locks, unreadable: [...ledger.unreadable, ...board.unreadable] };
}

async function pulledBoard(repo: Repo, remote: string, theirs: Map<string, string>) {
  const { unreadable } = await pullBoard(repo, remote, theirs);
  const board = readBoard(repo);
  return { ...board, unreadable: [...unreadable, ...board.unreadable] };
}

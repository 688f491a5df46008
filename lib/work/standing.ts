import { type Listing, listArbiter } from '../arbiter/remote.ts';
import { readShared, type Shared } from '../arbiter/shared.ts';
import { listAllLocks } from '../attention/stranded.ts';
import { divergedLedger } from '../attention/unaccounted.ts';
import type { Unreadable } from '../base/refusal.ts';
import { readOpenBoard } from '../board/listing.ts';
import { OPEN } from '../board/records.ts';
import { pullBoard } from '../board/sync.ts';
import type { Ref } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { byItem, type ItemBoard } from '../ledger/gates.ts';
import { type Ledger, readLedger } from '../ledger/read.ts';
import type { Lock } from '../locks/locks.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { trunkRefs } from '../trunk/trunk.ts';

/** How all the work stands, from the arbiter itself. */
export interface Standing {
  shared: Shared;
  ledger: Ledger;
  board: ItemBoard;
  locks: Map<string, Lock>;
  unreadable: Unreadable[];
}

/** `meanwhile` is local work that can be done while the arbiter answers. */
export async function readStanding(
  repo: Repo,
  { listing, meanwhile }: { listing?: Listing; meanwhile?(): void } = {},
): Promise<Standing> {
  const remote = arbiterOf(repo);

  const asked = listing ?? (remote ? listArbiter(repo, remote) : undefined);
  const readHere = async () => {
    meanwhile?.();
    return readOpenBoard(repo, trunkRefs(repo));
  };
  const [theirs, here] = await Promise.all([asked, readHere()]);
  const shared = await readShared(repo, theirs, here.listing.refs);
  const locks = listAllLocks(repo, shared);
  const isBehind = remote && theirs && !isLevel(here.listing.refs, theirs.refs);
  const pulled = isBehind ? (await pullBoard(repo, remote, theirs.refs)).unreadable : [];
  const board = isBehind ? readOpenBoard(repo) : here;
  const ledger = readLedger(repo, shared.trunk.tip);
  if (shared.trunk.mustPull) {
    const { reason, title, next } = divergedLedger(repo, shared.trunk);
    ledger.doubt = { reason, message: title, next };
  }
  return {
    shared,
    ledger,
    board: byItem(board),
    locks,
    unreadable: [...ledger.unreadable, ...pulled, ...board.unreadable],
  };
}

function isLevel(ours: Ref[], theirs: Map<string, string>): boolean {
  const open = ours.filter(({ name }) => name.startsWith(OPEN));
  return (
    open.every(({ name, oid }) => theirs.get(name) === oid) &&
    [...theirs.keys()].filter((name) => name.startsWith(OPEN)).length === open.length
  );
}

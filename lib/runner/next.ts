import { entryOfAttempt } from '../attempts/attempts.ts';
import { cli } from '../base/cli.ts';
import { parseItem } from '../base/items.ts';
import { type Blocker, EXIT, Refusal } from '../base/refusal.ts';
import { since } from '../base/time.ts';
import { OPEN } from '../board/records.ts';
import { ofKind, readBoard } from '../board/store.ts';
import type { Repo } from '../git/repo.ts';
import { type Claimed, claim } from '../work/claim.ts';
import { listItems } from '../work/items.ts';

/** Claims the first ready item that it can get. */
export async function claimNext(repo: Repo): Promise<Claimed> {
  const { items, unreadable } = await listItems(repo, { ready: true });
  const passed: Blocker[] = [];
  const resting = restingEntries(repo);
  for (const { id } of items.filter((item) => !resting.has(parseItem(item.id).entry))) {
    try {
      return await claim(repo, parseItem(id), { worktree: true, onlyResumable: true });
    } catch (error) {
      // Another run may have taken or finished it since the list was made.
      if (!(error instanceof Refusal) || error.blockers.some(({ reason }) => reason.startsWith('arbiter'))) throw error;
      passed.push(...error.blockers.filter(({ reason }) => !['held', 'gated', 'finished'].includes(reason)));
    }
  }
  const unknown = unreadable.map(({ source, problem }) => ({
    reason: 'unreadable',
    message: `Cannot read ${source}: ${problem}.`,
  }));
  throw new Refusal(
    [{ reason: 'nothing-ready', message: 'No item is ready.', next: cli('item list') }, ...passed, ...unknown],
    unknown.length ? EXIT.unknown : EXIT.refused,
  );
}

/** The entries whose attempt recorded a wait that is not due yet. An agent started on one could only wait again. */
function restingEntries(repo: Repo): Set<string | undefined> {
  const waits = ofKind(readBoard(repo, [`${OPEN}wait`]), 'wait').filter(({ nextCheck }) => since(nextCheck) < 0);
  return new Set(waits.map(({ askedBy: { attempt } }) => attempt && entryOfAttempt(attempt)));
}

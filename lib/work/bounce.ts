import { writeTrunk } from '../arbiter/write-trunk.ts';
import { checkoutOf, saveAttempt } from '../attempts/attempts.ts';
import { saveWork } from '../attempts/save-work.ts';
import type { Item } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { clip } from '../base/text.ts';
import { type Briefing, fullBriefing, substance } from '../board/briefing.ts';
import { putDecision } from '../board/decisions.ts';
import { keyOf } from '../board/records.ts';
import { syncBoard } from '../board/sync.ts';
import { buildCommit } from '../git/commits.ts';
import type { Repo } from '../git/repo.ts';
import { askEdit } from '../ledger/edits.ts';
import { openEntry, problemsOf } from '../ledger/files.ts';
import { isFinished } from '../ledger/layout.ts';
import { askerHere } from '../sessions/sessions.ts';
import { pushBranch } from './branches.ts';
import { notHolder, type Ownership, ownership, putDown } from './release.ts';

export interface Bounced {
  status: 'bounced';
  item: string;
  branch: string;
  /** What `answer` takes: the item, or the key of a decision on the board. */
  id: string;
  where: 'ledger' | 'board';
  leftOut: string[];
}

/** Hands an item back with a question. The work is saved and the question published before the lock goes. */
export async function bounce(
  repo: Repo,
  item: Item,
  given: Partial<Briefing>,
  options: { attempt?: string } = {},
): Promise<Bounced> {
  const briefing = fullBriefing(given);
  const owned = await ownership(repo, item, options.attempt);
  let { attempt } = owned;
  let leftOut: string[] = [];
  if (owned.held) {
    const checkout = checkoutOf(repo, attempt);
    if (checkout)
      ({ leftOut } = saveWork(checkout, {
        id: attempt.id,
        slug: item.slug,
        status: 'bounced',
        branch: attempt.branch,
      }));
    attempt = await pushBranch(repo, owned.shared, attempt);
    attempt = saveAttempt(repo, { ...attempt, asked: await publish(checkout ?? repo, item, owned, briefing) });
  }
  const { asked: id, branch } = attempt;
  if (!id) throw new Refusal(notHolder(item));
  await putDown(repo, { ...owned, attempt }, 'bounced');
  return { status: 'bounced', item: item.id, branch, id, where: id === item.id ? 'ledger' : 'board', leftOut };
}

async function publish(repo: Repo, item: Item, { shared }: Ownership, briefing: Briefing): Promise<string> {
  let fits = item.type !== 'issue';
  const build = (tip: string) => {
    const opened = openEntry(repo, item, tip);
    fits = problemsOf(opened).length === 0 && opened.files.some(({ folder }) => !isFinished(folder));
    const changes = fits ? askEdit(opened, briefing) : new Map();
    return changes.size
      ? buildCommit(repo, tip, changes, `surface ${item.id} (stuck): ${clip(briefing.title, 100)}`)
      : undefined;
  };
  if (fits && (await writeTrunk(repo, shared, build)).status !== 'unwritable' && fits) return item.id;
  // The key comes from the question, so that repeating it adds nothing and another question gets a record of its own.
  const id = `${item.entry.slice(0, 100)}-${substance(briefing).slice(-5)}`;
  putDecision(repo, { id, ...briefing, blocks: [item.id], askedBy: askerHere(repo) });
  // Until the arbiter has the question, only the lock keeps other machines off the item.
  await syncBoard(repo, [keyOf('decision', id)]);
  return id;
}

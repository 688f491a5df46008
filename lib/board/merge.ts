import { compare } from '../base/text.ts';
import { substance } from './briefing.ts';
import { type BoardRecord, type Decision, type ItemRecord, lastEndings, spareKey, type Wait } from './records.ts';

type Raised = Decision | Wait;

/**
 * Settles two copies of one key that changed apart. The first record returned keeps the key. When two different
 * questions took it, the other comes second, under a key of its own.
 */
export function mergeRecords(a: BoardRecord, b: BoardRecord): BoardRecord[] {
  const [older, newer] = a.updatedAt <= b.updatedAt ? [a, b] : [b, a];
  if (older.kind === 'item' || newer.kind === 'item') return [mergeItems(older as ItemRecord, newer as ItemRecord)];
  if (follows(newer, older)) return [keep(newer, older)];
  if (follows(older, newer)) return [keep(older, newer)];
  if (older.uid === newer.uid || older.kind === 'wait' || areTwins(older, newer)) {
    // An answer wins over an edit and a withdrawal, and the first answer over the second.
    const winner = [older, newer].find((each) => each.closed?.how === 'answered') ?? newer;
    const loser = winner === older ? newer : older;
    const kept = keep(winner, loser);
    if (kept.kind === 'wait' || loser.kind === 'wait') return [kept];
    return [{ ...kept, blocks: [...new Set([...kept.blocks, ...loser.blocks])] }];
  }
  if (older.closed || newer.closed) return [newer.closed && !older.closed ? keep(older, newer) : keep(newer, older)];
  return [older, { ...newer, id: spareKey(newer.id, newer.uid) }];
}

/** One question, opened in two places. An answer given before the other was seen is no answer to that one. */
const areTwins = (a: Raised, b: Raised): boolean =>
  a.kind === 'decision' && b.kind === 'decision' && !a.closed && !b.closed && substance(a) === substance(b);

/** Whether `later` was opened after `first` had ended. */
const follows = (later: Raised, first: Raised): boolean =>
  later.uid !== first.uid && later.earlier.some(({ uid }) => uid === first.uid);

function keep(winner: Raised, loser: Raised): Raised {
  const endings = [...winner.earlier, ...loser.earlier, loser.closed];
  const earlier = lastEndings(endings.filter((each) => each?.at !== winner.closed?.at));
  return { ...winner, earlier };
}

function mergeItems(older: ItemRecord, newer: ItemRecord): ItemRecord {
  const all = [...older.answers, ...newer.answers].sort((a, b) => compare(a.at, b.at));
  // The first answer to a question stands. The other stays in the record's history.
  const answers = all.filter((each) => all.find(({ key }) => key === each.key) === each);
  // The record that changed last may not have heard of the last submission, which alone frees the lock.
  const isOutdated = !newer.closed && older.submission && (older.submission.at ?? '') >= (newer.submission?.at ?? '');
  return { ...newer, answers, submission: (isOutdated ? older : newer).submission };
}

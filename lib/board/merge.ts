import { type BoardRecord, type Decision, type ItemRecord, lastEndings, type Wait } from './records.ts';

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
  if (older.uid === newer.uid || older.kind === 'wait' || older.title === newer.title) {
    // An answer wins over an edit and a withdrawal, and the first answer over the second.
    const winner = [older, newer].find((each) => each.closed?.how === 'answered') ?? newer;
    return [keep(winner, winner === older ? newer : older)];
  }
  if (older.closed || newer.closed) return [newer.closed && !older.closed ? keep(older, newer) : keep(newer, older)];
  return [older, { ...newer, id: `${newer.id.slice(0, 110)}-${newer.uid.slice(0, 4)}` }];
}

/** Whether `later` was opened after `first` had ended. */
const follows = (later: Raised, first: Raised): boolean =>
  later.uid !== first.uid && later.earlier.some(({ uid }) => uid === first.uid);

function keep(winner: Raised, loser: Raised): Raised {
  const endings = [...winner.earlier, ...loser.earlier, loser.closed];
  const earlier = lastEndings(endings.filter((each) => each?.at !== winner.closed?.at));
  if (winner.kind === 'wait' || loser.kind === 'wait' || winner.title !== loser.title) return { ...winner, earlier };
  return { ...winner, earlier, blocks: [...new Set([...winner.blocks, ...loser.blocks])] };
}

function mergeItems(older: ItemRecord, newer: ItemRecord): ItemRecord {
  const answers = new Map([...older.answers, ...newer.answers].map((each) => [`${each.key} ${each.at}`, each]));
  return { ...newer, answers: [...answers.values()] };
}

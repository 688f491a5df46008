import { cli } from '../base/cli.ts';
import { type Item, itemOf, tryItem } from '../base/items.ts';
import type { Blocker } from '../base/refusal.ts';
import type { Answer, Decision, ItemRecord } from '../board/records.ts';
import { type Board, ofKind } from '../board/store.ts';
import { problemsOf } from './files.ts';
import { isFinished, isTerminal, roleOf } from './layout.ts';
import { liveQuestions, pendingQuestions, unappliedAnswers } from './questions.ts';
import type { Ledger } from './read.ts';

/** The open board, looked up by item. */
export interface ItemBoard {
  record(item: Item): ItemRecord | undefined;
  answers(item: Item): Answer[];
  blockers(item: Item): Decision[];
  /** The numbers of the issues that wait for another attempt. */
  resumable(): string[];
}

export function byItem(board: Board): ItemBoard {
  const records = new Map(ofKind(board, 'item').map((record) => [record.id, record]));
  const blockers = new Map<string, Decision[]>();
  for (const decision of ofKind(board, 'decision')) {
    for (const id of decision.closed ? [] : decision.blocks) blockers.set(id, [...(blockers.get(id) ?? []), decision]);
  }
  return {
    record: (item) => records.get(item.entry),
    answers: (item) => records.get(item.entry)?.answers ?? [],
    resumable: () => [...records.values()].flatMap(({ id, resume }) => (resume && /^issue-(\d+)$/.exec(id)?.[1]) || []),
    blockers: (item) => blockers.get(item.id) ?? [],
  };
}

/** Why an agent may not take this item, locks aside. */
export function gatesOf(item: Item, { entries, doubt }: Ledger, board: ItemBoard): Blocker[] {
  const gates: Blocker[] = [];
  const gate = (reason: string, why: string, next = 'attention') =>
    gates.push({ reason, message: `${item.id} ${why}.`, next: cli(next) });
  for (const { id, title } of board.blockers(item)) gate('gated', `waits for the decision ${id}: ${title}`);
  if (item.type === 'issue') return gates;
  if (doubt) gates.push(doubt);

  const entry = entries.get(item.entry);
  const file = entry?.files[0];
  if (!entry || !file) {
    gate('no-item', 'is not in the ledger on the trunk', 'item list');
    return gates;
  }
  for (const { source, problem } of problemsOf(entry))
    gate('broken-file', `cannot be read from ${source}: ${problem}`, 'item list');
  if (isTerminal(file.folder)) gate('finished', `is already in ${file.folder}`, 'item list --ready');
  if (roleOf(file.folder) === 'staging') gate('not-ready', `is still in ${file.folder}`, `item promote ${item.id}`);
  if (file.humanOnly) gate('human-only', 'is for a human, who can claim it with --human', 'item list --ready');
  if (!isFinished(file.folder) && liveQuestions(entry).length) {
    const answers = board.answers(item);
    if (pendingQuestions(entry, answers).length) gate('gated', 'has a question that waits for an answer');
    else if (unappliedAnswers(entry, answers).length)
      gate('gated', 'has an answer that was never applied', `answer ${item.id} --apply`);
  }
  for (const name of file.after ?? []) {
    const needed = name.includes(':') ? tryItem(name) : itemOf(item.type, name);
    const met = entries
      .get(needed?.entry ?? '')
      ?.files.some(({ folder }) => ['shipped', 'tasked'].includes(roleOf(folder)));
    if (!met) gate('blocked', `comes after ${name}, which is not finished`, 'item list --ready');
  }
  return gates;
}

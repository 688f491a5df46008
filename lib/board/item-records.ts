import type { Item } from '../base/items.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { type Answer, type ItemRecord, keyOf } from './records.ts';
import { changeBoard, type Transaction } from './store.ts';

type Patch = Partial<Pick<ItemRecord, 'answers' | 'resume' | 'failures' | 'submission' | 'closed'>>;

export const itemKey = (item: Item): string => keyOf('item', item.entry);

/** Changes an item's record, and makes none just to say nothing. */
export function patchItem(board: Transaction, item: Item, patch: (old: ItemRecord) => Patch): void {
  const blank: ItemRecord = { kind: 'item', v: 1, id: item.entry, updatedAt: '', answers: [] };
  const old = board.get('item', item.entry) ?? blank;
  const changes = patch(old);
  const same = ([name, value]: [string, unknown]) =>
    JSON.stringify(old[name as keyof ItemRecord] || undefined) === JSON.stringify(value || undefined);
  if (!Object.entries(changes).every(same)) board.put({ ...old, closed: undefined, ...changes, updatedAt: now() });
}

export const updateItem = (repo: Repo, item: Item, patch: Patch): void =>
  changeBoard(repo, (board) => patchItem(board, item, () => patch));

export function addAnswer(board: Transaction, item: Item, answer: Answer): void {
  patchItem(board, item, ({ answers }) => ({
    answers: [...answers.filter(({ key }) => key !== answer.key), answer],
    resume: item.type === 'issue',
    failures: 0,
  }));
}

import { type Attempt, itemOfAttempt } from '../attempts/attempts.ts';
import type { Item } from '../base/items.ts';
import { clip, joined } from '../base/text.ts';
import type { Answer } from '../board/records.ts';
import { sections } from '../documents/markdown.ts';
import type { Repo } from '../git/repo.ts';
import { describeHandoff, type Shown, showHandoff } from '../handoff/show.ts';
import { APPLIED, appliedRows, openEntry } from '../ledger/files.ts';

/** What earlier attempts and the human have left for this one. */
export interface Inheritance {
  answers: Pick<Answer, 'question' | 'answer'>[];
  handoff?: Shown;
}

/** Gathers the answers on the board and in the item at `trunkTip`, and the note on the branch at `tip`. */
export function inheritance(
  repo: Repo,
  attempt: Attempt,
  onBoard: Answer[],
  trunkTip: string | undefined,
  tip = attempt.from,
): Inheritance {
  const item = itemOfAttempt(attempt);
  const shown = tip === attempt.base ? undefined : showHandoff(repo, { item, tip, bounds: attempt, attempt });
  return { answers: answersTo(repo, item, onBoard, trunkTip), handoff: shown?.note ? shown : undefined };
}

/** The answers to an item, oldest first. */
export function answersTo(
  repo: Repo,
  item: Item,
  onBoard: Answer[],
  trunkTip: string | undefined,
): Inheritance['answers'] {
  const applied = appliedAnswers(trunkTip ? itemText(repo, item, trunkTip) : '');
  const unwritten = onBoard.filter(
    ({ answer, question }) => !applied.some((each) => each.answer === answer && each.question === question),
  );
  return [...applied, ...unwritten].map(({ question, answer }) => ({ question, answer }));
}

export const appliedAnswers = (text: string) => sections(text, APPLIED).flatMap(appliedRows);

export function describeInheritance({ answers, handoff }: Inheritance, limit = Number.POSITIVE_INFINITY): string {
  const rows = answers
    .map(({ question, answer }) => `- ${question}\n  Answer: ${answer.replaceAll('\n', '\n  ')}`)
    .reverse();
  return joined(
    [
      rows.length && clip(`The human has answered, newest first:\n${rows.join('\n')}`, limit / 2),
      handoff && describeHandoff(handoff, limit),
    ],
    '\n\n',
  );
}

/** The item's own file. An issue has none. */
export function itemText(repo: Repo, item: Item, at: string): string {
  const { files, texts } = openEntry(repo, item, at);
  return texts.get(files[0]?.path ?? '') ?? '';
}

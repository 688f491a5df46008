import { fingerprint } from '../base/ids.ts';
import type { Item } from '../base/items.ts';
import { substance } from '../board/briefing.ts';
import type { Answer } from '../board/records.ts';
import { type Entry, problemsOf } from './files.ts';
import { isFinished, roleOf } from './layout.ts';
import { isTouched, type Question } from './sidecar.ts';

// What an item's flag and sidecar mean, as pure functions of its entry.

export interface LiveQuestion extends Question {
  item: Item;
  /** Names this asking of this question, for receipts and for answers kept on the board. */
  key: string;
}

const BARE = 'flag';

/** The questions of a live item, answered or not. A flag with no entries counts as one question. */
export function liveQuestions({ item, files, sidecar }: Entry): LiveQuestion[] {
  const file = files.find(({ folder }) => !isFinished(folder));
  if ((files.length && !file) || sidecar?.problem) return [];
  const settled = item.type === 'observation' && (file?.triaged || file?.applied);
  const title = file?.title ?? item.slug.replaceAll('-', ' ');
  const choice = `"${title}" is marked as needing answers, but no question was written down. Can it go ahead, and how?`;
  const bare = file?.needsAnswers && !settled ? [{ id: BARE, briefing: { title, choice, options: [] } }] : [];
  const questions: Question[] = sidecar?.questions?.length ? sidecar.questions : bare;
  return questions.map((question) => {
    const times = file?.appliedTo?.filter((id) => id === question.id).length ?? 0;
    const asking = question.id === BARE ? `${file?.applied} ${file?.wording}` : (question.askedAt ?? times);
    return {
      ...question,
      item,
      key: fingerprint(`${item.entry} ${question.id} ${asking} ${substance(question.briefing)}`),
    };
  });
}

/** The questions that still wait for the human, given the answers on the board. */
export const pendingQuestions = (entry: Entry, onBoard: Answer[] = []): LiveQuestion[] =>
  liveQuestions(entry).filter(({ answer, key }) => answer === undefined && !onBoard.some((each) => each.key === key));

/** Answers typed into the sidecar that have reached neither the item nor the board. */
export function unappliedAnswers(entry: Entry, onBoard: Answer[] = []): Question[] {
  const carried = liveQuestions(entry).filter(({ key, answer }) =>
    onBoard.some((each) => each.key === key && each.answer === answer),
  );
  return (entry.sidecar?.questions ?? []).filter(
    ({ id, answer }) => answer !== undefined && !carried.some((each) => each.id === id),
  );
}

export type Leftover = 'sidecar' | 'flag' | 'stamp';

/** What the sweep clears on this item. Any answer or doubt leaves it whole. */
export function leftovers(entry: Entry): Leftover[] {
  const { item, files, sidecar } = entry;
  const [file] = files;
  if (!file || problemsOf(entry).length || sidecar?.questions?.some(isTouched)) return [];
  if (item.type === 'observation') return file.applied && !file.triaged && !sidecar ? ['stamp'] : [];
  if (!isFinished(file.folder)) return [];
  return [
    ...(sidecar ? ['sidecar' as const] : []),
    ...(file.needsAnswers && roleOf(file.folder) === 'shipped' ? ['flag' as const] : []),
  ];
}

import type { Relayable } from '../lib/attention/deliver.ts';
import { describeItem } from '../lib/attention/describe.ts';
import { cli } from '../lib/base/cli.ts';
import { clip, count, joined, oneLine } from '../lib/base/text.ts';
import type { Ended } from '../lib/board/openings.ts';

/** Every block opens with this, so that it is known again when a harness sends it back as a prompt. */
export const BLOCK_OPENING = 'turnkeeper is holding this turn open.';

/** As many of the first items as fit in `room` characters, each with its text. The first always does, cut if need be. */
export function firstFew<Item extends Relayable>(
  items: Item[],
  room: number,
  note: (item: Item) => string = () => '',
): Map<Item, string> {
  const shown = new Map<Item, string>();
  let left = room;
  for (const item of items.slice(0, 5)) {
    const whole = describeItem(item, room - 300);
    const isCut = whole.includes('…') && whole !== describeItem(item);
    const text = joined([whole, isCut && `(Cut short. The whole text is in: ${cli('attention')})`, note(item)]);
    if (shown.size && text.length > left) break;
    shown.set(item, text);
    left -= text.length;
  }
  return shown;
}

export const theRest = (all: number, shown: number): string | false =>
  all > shown &&
  `There ${all - shown === 1 ? 'is' : 'are'} ${all - shown} more. Say so. To see them: ${cli('attention')}`;

export function describeAnswer({ id, closed, overruled }: Ended): string {
  const question = `${id} ("${clip(oneLine(closed.question), 200)}")`;
  if (!closed.answer) return `The decision ${question} was withdrawn.`;
  const rest = closed.answer.length > 1200 ? `\nFor all of it: ${cli(`wait --on ${id}`)}` : '';
  const clash = overruled
    ? `\nThat replaces "${clip(oneLine(overruled), 200)}", which was given later. Tell the human that there were two answers.`
    : '';
  return `The human answered ${question}: ${clip(closed.answer, 1200)}${rest}${clash}`;
}

/** Tells as many answers as there is room for, and says how many wait. */
export function tellAnswers(untold: { decision: Ended; tell(): boolean }[]): string[] {
  const told: string[] = [];
  for (const [index, { decision, tell }] of untold.entries()) {
    const text = describeAnswer(decision);
    if (index > 1 && [...told, text].join('').length > 3000)
      return [...told, `You will be told ${count(untold.length - index, 'more answer')} later.`];
    if (tell()) told.push(text);
  }
  return told;
}

export const stillOpen = (decisions: number): string =>
  `turnkeeper: ${count(decisions, 'decision')} open for you. To see ${decisions === 1 ? 'it' : 'them'}: ${cli('attention')}`;

import { cli } from '../base/cli.ts';
import type { Unreadable } from '../base/refusal.ts';
import { clip, count, joined, oneLine } from '../base/text.ts';
import { describeDuration, since } from '../base/time.ts';
import type { Briefing } from '../board/briefing.ts';
import { type Attention, type AttentionItem, itemsOf } from './items.ts';

// Every wording of what needs attention. The prose has no ids, so that an agent can pass it on as it stands.

export function describeBriefing(
  { title, choice, whyNow, costOfWaiting, options, recommend }: Briefing,
  limit = Number.POSITIVE_INFINITY,
): string {
  const rows = [
    title !== choice && ['Decision: ', title],
    [title === choice ? 'Decision: ' : 'The choice: ', choice],
    whyNow && [options.length ? 'Why it matters now: ' : 'Context: ', whyNow],
    costOfWaiting && ['Cost of waiting: ', costOfWaiting],
    ...options.map((option, index) => [`  ${index + 1}. `, option]),
    recommend && ['Recommendation: ', recommend],
    options.length === 0 && ['', 'No briefing was written for this question.'],
  ].filter((row) => Array.isArray(row));
  const fits = rows.flat().join('\n').length <= limit;
  const each = fits ? limit : Math.max(40, Math.floor(limit / rows.length) - 25);
  return clip(rows.map(([label, text = '']) => label + clip(oneLine(text), each)).join('\n'), limit);
}

export function describeItem(item: AttentionItem, limit?: number): string {
  const age = item.since && describeDuration(since(item.since));
  const title = clip(oneLine(item.title), limit ?? item.title.length);
  switch (item.kind) {
    case 'decision':
      return joined([
        describeBriefing(item, limit),
        age && `Open for ${age}.${item.needsReview ? ' Please review whether it still matters.' : ''}`,
      ]);
    case 'wait':
      return `Waiting for: ${title}\nFor ${age} so far. ${describeCheck(item.nextCheck)}`;
    case 'prompt':
      return `Question: ${title}\nAn agent in ${item.worktree} has waited ${age} for your reply in its own session.`;
    case 'suspicious':
      return `Suspicious: ${title}\nTo settle it: ${item.next}`;
  }
}

export const describeUnreadable = (unreadable: Unreadable[]): string =>
  joined([
    'The state is unknown, and more may be waiting. These could not be read:',
    ...unreadable.slice(0, 10).map(({ source, problem }) => `- ${clip(oneLine(`${source}: ${problem}`), 400)}`),
    unreadable.length > 10 && `- and ${unreadable.length - 10} more`,
  ]);

export function describeAttention(attention: Attention): string {
  const { items, unreadable, status } = attention;
  if (status === 'clear') return 'Nothing is waiting for you.';
  return joined(
    [
      unreadable.length && describeUnreadable(unreadable),
      items.length && `Open: ${describeCounts(attention)}.`,
      ...items.map((item) => describeItem(item)),
      itemsOf(attention, 'decision').length && `To answer, tell the agent, or run: ${cli('answer')}`,
    ],
    '\n\n',
  );
}

export function briefLine(item: AttentionItem): string {
  const marks = [
    !item.delivered && 'new',
    item.kind === 'wait' && item.overdue && 'overdue',
    item.kind === 'decision' && item.needsReview && 'review',
  ];
  const notes = joined([...marks, item.since && describeDuration(since(item.since))], ', ');
  return `${item.kind} ${oneLine(item.id)}: ${clip(oneLine(item.title), 160)}${notes ? ` (${notes})` : ''}`;
}

export function statusLine(attention: Attention): string {
  const { items, unreadable } = attention;
  const [decisions, waits] = [itemsOf(attention, 'decision'), itemsOf(attention, 'wait')];
  const isNew = (some: AttentionItem[]) => some.some(({ delivered }) => !delivered);
  const line = `attention=${items.length} decisions=${decisions.length} waits=${waits.length} new=${isNew(items)} decisions_new=${isNew(decisions)}`;
  return unreadable.length ? `${line} unknown=true` : line;
}

/** `2 decisions (1 new), 1 wait`, or nothing when all is clear. */
export function describeCounts(attention: Attention): string {
  const part = <Item>(some: Item[], noun: string, note = '', noted: (item: Item) => boolean = () => false) =>
    some.length && `${count(some.length, noun)}${some.some(noted) ? ` (${some.filter(noted).length} ${note})` : ''}`;
  return joined(
    [
      part(itemsOf(attention, 'decision'), 'decision', 'new', ({ delivered }) => !delivered),
      part(itemsOf(attention, 'prompt'), 'question'),
      part(itemsOf(attention, 'suspicious'), 'suspicious item'),
      part(itemsOf(attention, 'wait'), 'wait', 'overdue', ({ overdue }) => overdue),
    ],
    ', ',
  );
}

function describeCheck(nextCheck: string): string {
  const late = since(nextCheck);
  return late > 0
    ? `The next check is overdue by ${describeDuration(late)}.`
    : `The next check is in ${describeDuration(-late)}.`;
}

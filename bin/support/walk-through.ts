import { describeItem, describeUnreadable } from '../../lib/attention/describe.ts';
import { itemsOf } from '../../lib/attention/items.ts';
import { surveyAttention } from '../../lib/attention/survey.ts';
import { EXIT, messageOf } from '../../lib/base/refusal.ts';
import { count, joined } from '../../lib/base/text.ts';
import type { Repo } from '../../lib/git/repo.ts';
import { answer } from '../../lib/work/answer.ts';
import { type Output, print, unsentNote, warn } from './command.ts';
import { dress } from './screen.ts';

/** Puts each open decision to the person at the terminal. */
export async function walkThrough(repo: Repo): Promise<Output> {
  const { question } = await import('zx');
  const attention = await surveyAttention(repo);
  const decisions = itemsOf(attention, 'decision');
  if (attention.unreadable.length) print(await dress(describeUnreadable(attention.unreadable)));
  let answered = 0;
  for (const [index, decision] of decisions.entries()) {
    print(await dress(`\n${index + 1} of ${decisions.length}\n${describeItem(decision)}\n`));
    for (let settled = false; !settled; ) {
      const text = (
        await question(`${decision.options.length ? 'Option number, your' : 'Your'} answer, or Enter to skip: `)
      ).trim();
      if (!text) break;
      try {
        const { unsent } = await answer(
          repo,
          decision.id,
          decision.options.length && /^\d+$/.test(text) ? { option: Number(text) } : { text },
        );
        print(joined(['Recorded.', unsentNote(unsent)]));
        answered++;
        settled = true;
      } catch (error) {
        warn(messageOf(error));
      }
    }
  }
  const known = attention.status !== 'unknown';
  const text = decisions.length
    ? `\n${count(answered, 'decision')} answered, ${decisions.length - answered} left open.`
    : known
      ? 'No decision is open.'
      : '';
  return { result: { status: known ? 'done' : 'unknown' }, text, code: known ? EXIT.done : EXIT.unknown };
}

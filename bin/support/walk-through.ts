import { describeItem, describeUnreadable } from '../../lib/attention/describe.ts';
import { type DecisionItem, itemsOf } from '../../lib/attention/items.ts';
import { surveyAttention } from '../../lib/attention/survey.ts';
import { EXIT, isRefusal, messageOf } from '../../lib/base/refusal.ts';
import { count } from '../../lib/base/text.ts';
import type { Repo } from '../../lib/git/repo.ts';
import { answer } from '../../lib/work/answer.ts';
import type { Answered, Reply } from '../../lib/work/reply.ts';
import { type Output, print, warn } from './command.ts';
import { openKeyboard } from './keyboard.ts';
import { dress } from './screen.ts';

type Ask = (prompt: string) => Promise<string | undefined>;

/** Puts each open decision to the person at the terminal. It looks again after each, since agents go on meanwhile. */
export async function walkThrough(repo: Repo, describe: (answered: Answered) => string): Promise<Output> {
  let attention = await surveyAttention(repo);
  if (attention.unreadable.length) print(await dress(describeUnreadable(attention.unreadable)));
  const keyboard = openKeyboard();
  const seen = new Set<string>();
  let answered = 0;
  for (;;) {
    const [decision, ...rest] = itemsOf(attention, 'decision').filter(({ receipt }) => !seen.has(receipt));
    if (!decision || !(await keyboard.settle())) break;
    seen.add(decision.receipt);
    print(await dress(`\n${seen.size} of ${seen.size + rest.length}\n${describeItem(decision)}\n`));
    const result = await takeAnswer(repo, decision, keyboard.ask);
    if (result) print(await dress(describe(result)));
    if (result) answered++;
    attention = await surveyAttention(repo);
  }
  keyboard.close();
  const known = attention.status !== 'unknown';
  const summary = `\n${count(answered, 'decision')} answered, ${itemsOf(attention, 'decision').length} left open.`;
  const text = seen.size ? summary : known ? 'No decision is open.' : '';
  return { result: { status: known ? 'done' : 'unknown' }, text, code: known ? EXIT.done : EXIT.unknown };
}

/** Undefined when the person skips it, or it is no longer what they were shown. */
async function takeAnswer(repo: Repo, shown: DecisionItem, ask: Ask): Promise<Answered | undefined> {
  const hasOptions = shown.options.length > 0;
  for (;;) {
    const text = await ask(`${hasOptions ? 'Option number, your' : 'Your'} answer, or Enter to skip: `);
    if (!text) return undefined;
    const number = text.normalize('NFKC');
    const reply: Reply = hasOptions && /^\d+$/.test(number) ? { option: Number(number), shown } : { text, shown };
    try {
      return await answer(repo, shown.id, reply).catch(async (error) => {
        if (!isRefusal(error, 'may-cancel')) throw error;
        const meant = (await ask('Type "cancel" to cancel the item, or "keep" to keep it: '))?.toLowerCase();
        return meant === 'cancel' || meant === 'keep' ? answer(repo, shown.id, { ...reply, [meant]: true }) : undefined;
      });
    } catch (error) {
      warn(messageOf(error));
      if (!isRefusal(error, 'usage')) return undefined;
    }
  }
}

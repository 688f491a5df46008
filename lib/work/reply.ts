import { Refusal, usageError } from '../base/refusal.ts';
import { normalise, plain } from '../base/text.ts';
import { type Briefing, checkSize, substance } from '../board/briefing.ts';

/** What the human says to a decision: one of the first four. */
export interface Reply {
  text?: string;
  /** Counted from 1. */
  option?: number;
  withdraw?: boolean;
  /** Take the answers that were typed into the item's sidecar. */
  apply?: boolean;
  /** Also cancel the item, or keep it although the answer sounds like a cancellation. */
  cancel?: boolean;
  keep?: boolean;
  /** The item that will act on the answer. */
  routedTo?: string;
  /** The wording that the human read. If the decision no longer has it, the reply is refused. */
  shown?: Briefing;
}

export interface Answered {
  status: 'answered' | 'withdrawn' | 'cancelled';
  id: string;
  /** Names the asking that was answered. */
  key?: string;
  question?: string;
  answer?: string;
  /** The rest, when `apply` found several answers. */
  others?: Pick<Answered, 'key' | 'question' | 'answer'>[];
  /** `branch` is a commit on the current branch, where the trunk cannot be written. */
  where?: 'board' | 'ledger' | 'branch';
  unsent?: string;
  /** The answer that another machine gave first. */
  overruledBy?: string;
}

/** The answer in words. A withdrawal has none. */
export function wordsOf(
  briefing: Briefing,
  { text, option, withdraw, shown }: Reply,
): { answer?: string; option?: number } {
  const { options, choice } = briefing;
  if (shown && substance(shown) !== substance(briefing)) {
    const message = 'The decision has changed since it was shown, so nothing was recorded.';
    throw new Refusal({ reason: 'decision-changed', message, recorded: shown.choice, found: choice });
  }
  if (withdraw) return {};
  if (option !== undefined) {
    if (options[option - 1]) return { answer: options[option - 1], option };
    throw usageError(
      options.length
        ? `--option takes a number from 1 to ${options.length}.`
        : 'This question has no options. Answer in words.',
    );
  }
  const answer = plain(normalise(text ?? '')).trim();
  if (!answer) throw usageError('The answer is empty.');
  checkSize(answer, 'The answer');
  return { answer };
}

import { cli } from '../base/cli.ts';
import type { Item } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import type { Reply } from './reply.ts';
import type { Said } from './typed-answers.ts';

const MAY_CANCEL = /^(yes,? )?(cancel|drop|abandon)( (it|this|(the|this) (task|item|spec)))?\W*$/i;
export const NAMES_ITEM = /\b(task|item|spec)\b/i;
const ASKS_TO_CANCEL =
  /\b(cancel|drop|abandon) (it|this|the (task|item|spec))\b|\b(task|item|spec|it) be (cancell?ed|dropped|abandoned)\b/i;

/** Only the flag cancels an item, or an option that names it. Where prose seems to want to, the human is asked. */
export function isCancellation(item: Item, said: Said[], { cancel, keep, option }: Reply): boolean {
  if (cancel || keep) return !!cancel;
  const doubtful = said.find(
    ({ answer, briefing }) =>
      MAY_CANCEL.test(answer) || (/^(yes|y|ok)\W*$/i.test(answer) && ASKS_TO_CANCEL.test(briefing.choice)),
  );
  if (!doubtful) return false;
  if (option !== undefined && NAMES_ITEM.test(doubtful.answer)) return true;
  const message = `"${doubtful.answer}" may mean cancelling ${item.id}. Run this again with --cancel to cancel it, or with --keep to keep it.`;
  throw new Refusal({ reason: 'may-cancel', message, found: doubtful.answer });
}

export const cancelFirst = ({ id }: Item): Refusal =>
  new Refusal({
    reason: 'not-cancelled',
    message: `An answer would let agents take ${id} again. Cancel it, and repeat this once the trunk has that commit.`,
    next: cli(`item cancel ${id}`),
  });

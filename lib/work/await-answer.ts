import { readAttention } from '../attention/attention.ts';
import { type Attention, itemsOf } from '../attention/items.ts';
import { changes } from '../attention/watch.ts';
import { cli } from '../base/cli.ts';
import { quietly } from '../base/files.ts';
import { type Item, isSlug, tryItem } from '../base/items.ts';
import { Refusal, type Unreadable } from '../base/refusal.ts';
import { markHeard, ownOpening } from '../board/awaiting.ts';
import { decisionsOf, endOf, keysOf } from '../board/openings.ts';
import { keyOf } from '../board/records.ts';
import { readRecord } from '../board/store.ts';
import type { Repo } from '../git/repo.ts';
import { checkoutRoots } from '../git/worktrees.ts';
import { openEntry } from '../ledger/files.ts';
import { liveQuestions } from '../ledger/questions.ts';
import { readOutboxes } from '../outbox/outbox.ts';
import { unreadable } from '../records/json.ts';
import { whoCalls } from '../sessions/sessions.ts';
import { readTrunk } from '../trunk/trunk.ts';
import { answersTo, appliedAnswers, itemText } from './brief.ts';
import type { Answered } from './reply.ts';

/** Sleeps until a decision is closed, here or on the arbiter. `target` is whatever `answer` takes. */
export async function awaitDecision(repo: Repo, target: string, timeout = Number.POSITIVE_INFINITY): Promise<Answered> {
  const [name = '', questionId] = target.split('#');
  const item = tryItem(name);
  let outage: Unreadable | undefined;
  const end = Date.now() + timeout;
  const { session } = whoCalls(repo);
  const isKey = isSlug(target);
  // What is awaited is the caller's own question, or else the first one seen under the key.
  let opening = isKey ? ownOpening(repo, target, session, readRecord(repo, 'decision', target)?.askedAt) : undefined;
  for await (const problem of changes(
    repo,
    end,
    opening ? keysOf(opening) : isKey ? [keyOf('decision', target)] : [],
  )) {
    const posted = readOutboxes(repo, checkoutRoots(repo), []);
    if (posted.some(({ entry }) => entry.kind === 'ask' && entry.id.toLowerCase() === target.toLowerCase())) {
      opening = undefined;
      continue;
    }
    const decision = isKey ? readRecord(repo, 'decision', target) : undefined;
    opening ??= decision;
    const ended = opening && endOf(opening, decisionsOf(repo, [opening]));
    if (ended) {
      const { uid } = ended.closed;
      quietly(() => markHeard(repo, { id: target, uid }, session, uid !== decision?.uid));
      const { how, question, answer } = ended.closed;
      return { status: how === 'answered' ? 'answered' : 'withdrawn', id: ended.id, question, answer };
    }
    outage = problem;
    if (decision || problem) continue;
    const attention = readAttention(repo);
    if (attention.status === 'unknown') continue;
    const last = item && itemAnswer(repo, attention, item, questionId?.toLowerCase());
    if (last === 'open') continue;
    if (last) return { status: 'answered', id: target, question: last.question, answer: last.answer };
    throw new Refusal({
      reason: 'not-found',
      message: `No decision is called ${target}.`,
      next: cli('attention --brief'),
    });
  }
  if (outage) throw unreadable(outage.source, outage.problem);
  throw new Refusal({
    reason: 'timeout',
    message: `${target} was not answered in time. It is still open.`,
    next: cli(`wait --on ${target}`),
  });
}

/** The answer to one question of an item, or the item's latest once nothing about it is open. */
function itemAnswer(
  repo: Repo,
  attention: Attention,
  item: Item,
  id: string | undefined,
): Pick<Answered, 'question' | 'answer'> | 'open' | undefined {
  const isGated = itemsOf(attention, 'decision').some(({ blocks }) => blocks.includes(item.id));
  if (isGated && !id) return 'open';
  const [{ tip }, onBoard] = [readTrunk(repo), readRecord(repo, 'item', item.entry)?.answers ?? []];
  const live = (tip ? liveQuestions(openEntry(repo, item, tip)) : []).findLast((each) => !id || each.id === id);
  if (live?.answer !== undefined) return { question: live.briefing.choice, answer: live.answer };
  if (!id) return answersTo(repo, item, onBoard, tip).at(-1);
  if (live) return onBoard.find(({ key }) => key === live.key) ?? 'open';
  return appliedAnswers(tip ? itemText(repo, item, tip) : '').findLast((each) => each.id === id);
}

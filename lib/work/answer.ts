import { cli } from '../base/cli.ts';
import { type Item, isSlug, parseItem, tryItem } from '../base/items.ts';
import { Refusal, usageError } from '../base/refusal.ts';
import { stopAwaiting } from '../board/awaiting.ts';
import { closeDecision } from '../board/decisions.ts';
import { itemKey } from '../board/item-records.ts';
import { type Decision, keyOf, OPEN } from '../board/records.ts';
import { readBoard, readRecord } from '../board/store.ts';
import { trySync } from '../board/sync.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { requireWritable } from '../git/writable.ts';
import { byItem } from '../ledger/gates.ts';
import { clearPrompt } from '../sessions/prompts.ts';
import { whoCalls } from '../sessions/sessions.ts';
import { answerItem, isUnfinished, requireRoutable, routeAnswer, viewItem } from './answer-item.ts';
import { cancelFirst, isCancellation, NAMES_ITEM } from './cancelling.ts';
import { publishOutboxes } from './outboxes.ts';
import { type Answered, type Reply, wordsOf } from './reply.ts';

/** Closes a decision: one on the board by its key, or an item's question by `ITEM` or `ITEM#q2`. */
export async function answer(repo: Repo, target: string, reply: Reply): Promise<Answered> {
  const given = [reply.text !== undefined, reply.option !== undefined, reply.withdraw, reply.apply].filter(
    Boolean,
  ).length;
  if (given > 1 || (given === 0 && !reply.cancel))
    throw usageError('Give one of TEXT, --option N, --file F, --withdraw or --apply.');
  const caller = whoCalls(repo);
  if (caller.role === 'worker' && !reply.withdraw) throw notForWorkers(target);
  requireWritable(repo);
  if (reply.withdraw && clearPrompt(repo, target)) return { status: 'withdrawn', id: target };
  await publishOutboxes(repo);

  const [, name = target, questionId] = /^(.+?)(?:#(q\d+|flag))?$/i.exec(target) ?? [];
  const item = tryItem(name);
  const routedTo = reply.routedTo === undefined ? undefined : parseItem(reply.routedTo);
  const keys = [
    ...(isSlug(target) ? [keyOf('decision', target)] : []),
    ...[item, routedTo].flatMap((each) => (each ? itemKey(each) : [])),
  ];
  const offline = await trySync(repo, keys);
  if (routedTo) await requireRoutable(repo, routedTo);
  const keyed = isSlug(target) ? readRecord(repo, 'decision', target) : undefined;
  let answered = item && (!keyed || keyed.closed) ? await answerItem(repo, item, questionId, reply) : undefined;
  if (!answered) {
    const decision = (keyed && !keyed.closed ? keyed : item && blockerOf(repo, item)) ?? keyed;
    if (!decision) {
      const message = `No open decision is called ${target}.${offline ? ` ${offline}` : ''}`;
      throw new Refusal({ reason: 'not-found', message, next: cli('attention --brief') });
    }
    const gated = decision.blocks.map((id) => parseItem(id)).filter(({ type }) => type !== 'issue');
    if (reply.apply || (reply.cancel && gated.length === 0))
      throw usageError(`${decision.id} is on the board, so it takes TEXT, --option N or --withdraw.`);
    const spoken = given ? reply : { ...reply, text: 'Cancel it.' };
    for (const each of decision.closed ? [] : gated) await requireNoCancelling(repo, each, decision, spoken);
    const by = gitConfig(repo, 'user.name');
    const { id, closed } = closeDecision(repo, decision.id, (open) => ({ ...wordsOf(open, spoken), by }));
    stopAwaiting(repo, closed.uid, caller);
    keys.push(keyOf('decision', id));
    answered = {
      status: closed.answer ? 'answered' : 'withdrawn',
      id,
      key: closed.uid,
      question: closed.question,
      answer: closed.answer,
      where: 'board',
    };
  }
  if (routedTo) for (const each of [answered, ...(answered.others ?? [])]) await routeAnswer(repo, routedTo, each);
  const unsent = offline ?? (await trySync(repo, keys));
  // Another machine may have answered first. Both answers are kept, and that one stands.
  const standing =
    answered.where === 'board' && isSlug(answered.id)
      ? readRecord(repo, 'decision', answered.id)?.closed?.answer
      : undefined;
  return { ...answered, unsent, ...(standing && standing !== answered.answer && { overruledBy: standing }) };
}

/** The board can lift a gate, and cannot move a file. */
async function requireNoCancelling(repo: Repo, item: Item, briefing: Decision, reply: Reply): Promise<void> {
  const { answer } = wordsOf(briefing, reply);
  // Most questions that gate an item are about something in it, which "drop it" then means.
  const isPlain = /\bdrop\b/i.test(answer ?? '') && !NAMES_ITEM.test(`${briefing.choice} ${answer}`);
  const said = answer && !isPlain ? [{ briefing, answer }] : [];
  if (!isCancellation(item, said, reply)) return;
  if (isUnfinished((await viewItem(repo, item)).opened)) throw cancelFirst(item);
}

function blockerOf(repo: Repo, item: Item): Decision | undefined {
  const [only, ...more] = byItem(readBoard(repo, [`${OPEN}decision`])).blockers(item);
  if (!only || more.length === 0) return only;
  const message = `${item.id} waits for several decisions: ${[only, ...more].map(({ id }) => id).join(', ')}. Answer one by its key.`;
  throw new Refusal({ reason: 'ambiguous', message, next: cli('attention --brief') });
}

const notForWorkers = (target: string): Refusal =>
  new Refusal({
    reason: 'worker-cannot-answer',
    message: 'Only the human answers a decision. A worker may withdraw one that no longer matters.',
    next: cli(`answer ${target} --withdraw`),
  });

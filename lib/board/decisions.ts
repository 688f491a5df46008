import { cli } from '../base/cli.ts';
import { randomId } from '../base/ids.ts';
import { isSlug, parseItem, SLUG_RULE } from '../base/items.ts';
import { Refusal, usageError } from '../base/refusal.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { type Briefing, substance } from './briefing.ts';
import { addAnswer } from './item-records.ts';
import { type Asker, type Decision, type Ending, lastEndings, type Wait } from './records.ts';
import { changeBoard } from './store.ts';

export interface Raising {
  id: string;
  askedBy: Asker;
  source?: string;
}

export function checkKey(key: string): string {
  if (isSlug(key)) return key;
  throw usageError(`"${key}" cannot be a key. A key is ${SLUG_RULE}.`);
}

/** Opens a decision in this clone, or updates the one that has its key. */
export function putDecision(repo: Repo, given: Raising & Briefing & { blocks: string[] }): Decision {
  return changeBoard(repo, (board) => {
    const old = board.get('decision', given.id);
    if (old && given.source && old.source === given.source) return old;
    const open = old?.closed ? undefined : old;
    if (open && open.title !== given.title && placeOf(open) !== placeOf(given)) throw keyTaken(open, given);
    const blocks = [...new Set([...(open?.blocks ?? []), ...given.blocks])];
    const revision = open && substance(open) === substance(given) ? open.revision : randomId();
    const decision: Decision = { kind: 'decision', ...opening(old), ...given, blocks, revision };
    board.put(decision);
    return decision;
  });
}

/** Opens a wait, or rewords it. A reworded wait keeps its age and its receipt. */
export function putWait(repo: Repo, given: Raising & { title: string; nextCheck: string }): Wait {
  return changeBoard(repo, (board) => {
    const old = board.get('wait', given.id);
    if (old && given.source && old.source === given.source) return old;
    const opened = opening(old);
    const wait: Wait = { kind: 'wait', ...opened, ...given, revision: opened.uid };
    board.put(wait);
    return wait;
  });
}

export function clearWait(repo: Repo, id: string): Wait | undefined {
  return changeBoard(repo, (board) => {
    const wait = board.get('wait', id);
    if (!wait || wait.closed) return wait;
    const closed: Ending = { uid: wait.uid, at: now(), how: 'cleared', question: wait.title };
    board.put({ ...wait, closed, updatedAt: closed.at });
    return { ...wait, closed };
  });
}

/** Closes a decision, and hands its answer to the items that wait for it. A reply with no answer withdraws. */
export function closeDecision(
  repo: Repo,
  id: string,
  replyTo: (open: Decision) => Pick<Ending, 'answer' | 'option' | 'by'>,
) {
  return changeBoard(repo, (board): Decision & { closed: Ending } => {
    const decision = board.get('decision', id) as Decision;
    const reply = replyTo(decision);
    if (decision.closed) {
      if (decision.closed.answer === reply.answer) return { ...decision, closed: decision.closed };
      const { how, answer } = decision.closed;
      const message = `${decision.id} was already ${how}${answer ? `: ${answer}` : '.'}`;
      throw new Refusal({
        reason: 'already-closed',
        message,
        next: cli('attention'),
        recorded: answer,
        found: reply.answer,
      });
    }
    const { uid, choice: question } = decision;
    const at = now();
    const closed: Ending = { uid, at, how: reply.answer ? 'answered' : 'withdrawn', question, ...reply };
    board.put({ ...decision, closed, updatedAt: at });
    for (const item of decision.blocks) {
      if (reply.answer) addAnswer(board, parseItem(item), { key: uid, question, answer: reply.answer, at });
    }
    return { ...decision, closed };
  });
}

const placeOf = ({ askedBy }: Raising) => askedBy.branch ?? askedBy.checkout;

function opening(old: Decision | Wait | undefined) {
  const updatedAt = now();
  const earlier = lastEndings([...(old?.earlier ?? []), old?.closed]);
  const { uid, askedAt } = old && !old.closed ? old : { uid: randomId(), askedAt: updatedAt };
  return { v: 1 as const, uid, askedAt, updatedAt, earlier };
}

function keyTaken(open: Decision, given: Briefing): Refusal {
  return new Refusal({
    reason: 'key-taken',
    message: `${open.id} is open as "${open.title}", asked from ${open.askedBy.branch ?? 'a detached HEAD'}. Ask under another key.`,
    next: cli('attention --brief'),
    recorded: open.title,
    found: given.title,
  });
}

import { activeAttempt } from '../attempts/attempts.ts';
import { cli } from '../base/cli.ts';
import { parseItem } from '../base/items.ts';
import { Refusal, usageError } from '../base/refusal.ts';
import { oneLine } from '../base/text.ts';
import { awaitAnswer } from '../board/awaiting.ts';
import { type Briefing, checkSize, fullBriefing } from '../board/briefing.ts';
import { checkKey, clearWait, putDecision, putWait, type Raising } from '../board/decisions.ts';
import { type Decision, keyOf } from '../board/records.ts';
import { withSync } from '../board/sync.ts';
import type { Repo } from '../git/repo.ts';
import { isSandboxed } from '../git/writable.ts';
import { post } from '../outbox/outbox.ts';
import { listReceipts, receiptName } from '../receipts/store.ts';
import { askerHere } from '../sessions/sessions.ts';

interface Recorded {
  id: string;
  /** `outbox` means that the next hook publishes it. */
  where: 'board' | 'outbox';
  /** Why the arbiter does not have it yet. `sync` sends it later. */
  unsent?: string;
}

export interface Asked extends Recorded, Briefing {
  status: 'asked';
  blocks: string[];
  delivered: boolean;
}

/** Opens a decision for the human, or updates the one under this key. From an attempt, it gates that item. */
export async function ask(repo: Repo, key: string, given: Partial<Briefing> & { blocks?: string[] }): Promise<Asked> {
  const [id, briefing] = [checkKey(key), fullBriefing(given)];
  const blocks = [
    ...new Set([
      ...(given.blocks ?? []).map((text) => parseItem(text).id),
      ...[activeAttempt(repo)?.item ?? []].flat(),
    ]),
  ];
  const entry = { id, ...briefing, blocks, askedBy: askerHere(repo) };
  const asked = { status: 'asked', id, ...briefing, blocks, delivered: false } as const;
  if (isSandboxed(repo)) {
    post(repo, { kind: 'ask', ...entry });
    return { ...asked, where: 'outbox' };
  }
  const { revision, unsent } = await withSync(repo, [keyOf('decision', id)], () => raiseDecision(repo, entry));
  return { ...asked, where: 'board', delivered: listReceipts(repo).has(receiptName('decision', revision)), unsent };
}

/** Puts a decision on this clone's board, and notes who waits for its answer. */
export function raiseDecision(repo: Repo, entry: Raising & Briefing & { blocks: string[] }): Decision {
  const decision = putDecision(repo, entry);
  awaitAnswer(repo, decision);
  return decision;
}

export interface Waiting extends Recorded {
  status: 'waiting';
  title: string;
  nextCheck: string;
}

/** Records something awaited from outside. `nextCheckIn` is in milliseconds. */
export async function wait(repo: Repo, key: string, awaited: string, nextCheckIn: number): Promise<Waiting> {
  const [id, title] = [checkKey(key), oneLine(awaited)];
  if (!title) throw usageError('--for is missing. Say what is awaited.');
  checkSize(title, 'The text of --for');
  const waiting = {
    status: 'waiting',
    id,
    title,
    nextCheck: new Date(Date.now() + nextCheckIn).toISOString(),
  } as const;
  const entry = { id, title, nextCheck: waiting.nextCheck, askedBy: askerHere(repo) };
  if (isSandboxed(repo)) {
    post(repo, { kind: 'wait', ...entry });
    return { ...waiting, where: 'outbox' };
  }
  const { unsent } = await withSync(repo, [keyOf('wait', id)], () => putWait(repo, entry));
  return { ...waiting, where: 'board', unsent };
}

export async function endWait(repo: Repo, key: string): Promise<Recorded & { status: 'cleared' }> {
  const id = checkKey(key);
  if (isSandboxed(repo)) {
    post(repo, { kind: 'clear', id });
    return { status: 'cleared', id, where: 'outbox' };
  }
  const { cleared, unsent } = await withSync(repo, [keyOf('wait', id)], () => ({ cleared: clearWait(repo, id) }));
  if (cleared) return { status: 'cleared', id, where: 'board', unsent };
  throw new Refusal({ reason: 'not-found', message: `There is no wait ${id}.`, next: cli('attention --brief') });
}

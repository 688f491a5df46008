import { LIMITS } from '../base/limits.ts';
import { oneLine } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import { missingParts, relaysWait } from '../receipts/relay.ts';
import { readReply } from '../receipts/reply.ts';
import { listReceipts, storeReceipts } from '../receipts/store.ts';
import { visibleText } from '../receipts/words.ts';
import { readAttention } from './attention.ts';
import { describeBriefing } from './describe.ts';
import { type Attention, type DecisionItem, itemsOf, type WaitItem } from './items.ts';

export type Relayable = DecisionItem | WaitItem;

/** For each of `items`, what a reply lacks. An empty list means that it relays the item. */
export function checkRelay(attention: Attention, items: Relayable[], text: string): Map<Relayable, string[]> {
  if (items.length === 0) return new Map();
  const visible = visibleText(text.slice(-LIMITS.reply));
  // Our own wording always counts, however odd the briefing.
  const flat = oneLine(visible);
  const isQuoted = (item: DecisionItem) =>
    flat.includes(oneLine(item.choice)) && flat.includes(oneLine(describeBriefing(item)));
  const unsure = items.filter((item) => item.kind === 'wait' || !isQuoted(item));
  const checked = new Map(items.map((item) => [item, [] as string[]]));
  if (unsure.length === 0) return checked;

  const reply = readReply(visible);
  const decisions = unsure.filter((item) => item.kind === 'decision');
  const asked = new Set(decisions);
  const missing = missingParts(
    reply,
    decisions,
    itemsOf(attention, 'decision').filter((item) => !asked.has(item)),
  );
  for (const [index, decision] of decisions.entries()) checked.set(decision, missing[index] ?? []);
  for (const item of unsure)
    if (item.kind === 'wait' && !relaysWait(reply, item.title)) checked.set(item, ['what is awaited']);
  return checked;
}

export const undelivered = ({ items }: Attention): Relayable[] =>
  items.filter((item): item is Relayable => 'receipt' in item && !item.delivered);

/**
 * Stores receipts for items that the human could read. `before` is the store as it was before `attention` was derived:
 * only a receipt that old can be proved to belong to nothing open.
 */
export function markDelivered(repo: Repo, attention: Attention, items: Relayable[], before: Set<string>): void {
  const open = new Set(attention.items.map((item) => 'receipt' in item && item.receipt));
  const spent = attention.status === 'unknown' ? [] : [...before].filter((name) => !open.has(name));
  storeReceipts(
    repo,
    items.map(({ receipt }) => receipt),
    spent,
  );
  for (const item of items) item.delivered = true;
}

export interface Recorded extends Omit<Attention, 'status'> {
  status: 'recorded' | 'no-receipt' | 'unknown';
  receipts: string[];
  /** What the reply lacks, by id. */
  missing: Record<string, string[]>;
}

/** For a supervisor that has shown `reply` to the human. */
export function recordVisible(repo: Repo, reply: string): Recorded {
  const before = listReceipts(repo);
  const attention = readAttention(repo);
  const checked = [...checkRelay(attention, undelivered(attention), reply)];
  const earned = checked.filter(([, missing]) => missing.length === 0).map(([item]) => item);
  markDelivered(repo, attention, earned, before);
  const missing = Object.fromEntries(checked.filter(([, parts]) => parts.length).map(([{ id }, parts]) => [id, parts]));
  const status = attention.status === 'unknown' ? 'unknown' : earned.length ? 'recorded' : 'no-receipt';
  return { ...attention, status, receipts: earned.map(({ id }) => id), missing };
}

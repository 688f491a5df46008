import type { Unreadable } from '../base/refusal.ts';
import type { Briefing } from '../board/briefing.ts';
import type { Asker } from '../board/records.ts';

interface Common {
  /** What `answer` or `wait --clear` takes. */
  id: string;
  title: string;
  /** The human has seen it as it now stands. What needs no receipt counts as delivered. */
  delivered: boolean;
  since?: string;
}

interface Relayed extends Common {
  receipt: string;
  updatedAt?: string;
  askedBy?: Asker;
}

export interface DecisionItem extends Relayed, Briefing {
  kind: 'decision';
  source: 'board' | 'ledger' | 'outbox';
  /** On the board, it names this opening of the key. */
  uid?: string;
  /** False for a question that was raised without its stakes and options. */
  briefed: boolean;
  /** The items that cannot be claimed until it is answered. */
  blocks: string[];
  /** It has been open for weeks. Only the human may close it. */
  needsReview: boolean;
}

export interface WaitItem extends Relayed {
  kind: 'wait';
  nextCheck: string;
  overdue: boolean;
}

export interface PromptItem extends Common {
  kind: 'prompt';
  worktree: string;
  excerpt: string;
}

export interface SuspiciousItem extends Common {
  kind: 'suspicious';
  reason: string;
  /** The command that settles it. */
  next: string;
}

export type AttentionItem = DecisionItem | WaitItem | PromptItem | SuspiciousItem;

export interface Attention {
  status: 'clear' | 'attention' | 'unknown';
  items: AttentionItem[];
  unreadable: Unreadable[];
}

export const attentionOf = (items: AttentionItem[], unreadable: Unreadable[]): Attention => ({
  status: unreadable.length ? 'unknown' : items.length ? 'attention' : 'clear',
  items,
  unreadable,
});

export const itemsOf = <Kind extends AttentionItem['kind']>({ items }: Attention, kind: Kind) =>
  items.filter((item): item is Extract<AttentionItem, { kind: Kind }> => item.kind === kind);

export const suspicious = (
  reason: string,
  subject: string,
  title: string,
  next: string,
  since?: string,
): SuspiciousItem => ({
  id: `${reason}:${subject}`,
  kind: 'suspicious',
  title,
  delivered: true,
  reason,
  next,
  since,
});

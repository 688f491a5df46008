import { listUnfinished } from '../attempts/end.ts';
import { cli } from '../base/cli.ts';
import type { Unreadable } from '../base/refusal.ts';
import { compare } from '../base/text.ts';
import { DAY, since } from '../base/time.ts';
import { type Briefing, briefingOf } from '../board/briefing.ts';
import { readOpenBoard } from '../board/listing.ts';
import type { Decision, Wait } from '../board/records.ts';
import type { Board } from '../board/store.ts';
import { ofKind } from '../board/store.ts';
import { BROKEN_REF } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { checkoutRoots } from '../git/worktrees.ts';
import { byItem } from '../ledger/gates.ts';
import { pendingQuestions, unappliedAnswers } from '../ledger/questions.ts';
import { readMarked } from '../ledger/read.ts';
import { type Posted, readOutboxes } from '../outbox/outbox.ts';
import { listReceipts, receiptName } from '../receipts/store.ts';
import { readSource } from '../records/sources.ts';
import { listPrompts } from '../sessions/prompts.ts';
import { readTrunk, trunkRefs } from '../trunk/trunk.ts';
import {
  type Attention,
  type AttentionItem,
  attentionOf,
  type DecisionItem,
  suspicious,
  type WaitItem,
} from './items.ts';
import { deadJobs, divergedLedger, RESCUED, rescuedWork, unfinishedWork } from './unaccounted.ts';

const REVIEW_AFTER = 14 * DAY;
const ORDER = ['decision', 'prompt', 'suspicious', 'wait'];

/** What needs the human, derived from this clone's records. Every view, hook and adapter shows this one result. */
export function readAttention(repo: Repo, { afresh = false, outboxes = true } = {}): Attention {
  const problems: Unreadable[] = [];
  const from = <T>(source: string, read: () => T[]): T[] => readSource(problems, source, read) ?? [];
  // Outboxes come before the board, so that an entry being published is seen in one place or the other.
  const posted = outboxes ? from('the outboxes', () => readOutboxes(repo, checkoutRoots(repo), problems)) : [];
  const unfinished = from('the attempts', () => listUnfinished(repo));
  const others = [...trunkRefs(repo), RESCUED, ...(unfinished.length ? ['refs/heads/work/'] : [])];
  const nothing = { records: [], unreadable: [], listing: { refs: [], broken: [] } };
  const { listing, ...board } = readSource(problems, 'the board', () => readOpenBoard(repo, others, afresh)) ?? nothing;
  problems.push(...board.unreadable);
  const trunk = readSource(problems, 'the trunk', () => readTrunk(repo, listing.refs));
  const tip = trunk?.tip;
  problems.push(
    ...listing.broken.filter((ref) => trunkRefs(repo).includes(ref)).map((source) => ({ source, problem: BROKEN_REF })),
  );

  const items: AttentionItem[] = [
    ...withOutboxes([...ofKind(board, 'decision').map(fromDecision), ...ofKind(board, 'wait').map(fromWait)], posted),
    ...from('the ledger', () => fromLedger(repo, tip, board, problems)),
    ...from('the waiting sessions', () => listPrompts(repo, problems)).map(({ v: _, ...prompt }) => ({
      ...prompt,
      kind: 'prompt' as const,
      title: prompt.excerpt,
      delivered: true,
    })),
    ...rescuedWork(listing.refs),
    ...from('the trunk', () => (trunk?.mustPull ? [divergedLedger(repo, trunk)] : [])),
    ...from('the jobs', () => deadJobs(repo)),
    ...from('the attempts', () => unfinishedWork(repo, unfinished, listing.refs, tip)),
  ];
  const receipts = new Set(from('the receipts', () => [...listReceipts(repo)]));
  for (const item of items) if ('receipt' in item) item.delivered = receipts.has(item.receipt);
  const byAge = ({ since: a = '' }, { since: b = '' }) => compare(a, b);
  return attentionOf(
    ORDER.flatMap((kind) => items.filter((item) => item.kind === kind).sort(byAge)),
    problems,
  );
}

function fromDecision(decision: Decision): DecisionItem {
  const { id, uid, revision, askedAt, blocks, updatedAt, askedBy } = decision;
  // A spread would copy the item, which shows with a thousand of them.
  return Object.assign(decisionItem(id, decision, revision, askedAt), { uid, blocks, updatedAt, askedBy });
}

function decisionItem(id: string, briefing: Briefing, revision: string, askedAt: string | undefined): DecisionItem {
  return {
    id,
    kind: 'decision',
    ...briefingOf(briefing),
    delivered: false,
    since: askedAt,
    source: 'board',
    briefed: briefing.options.length > 0,
    blocks: [],
    needsReview: !!askedAt && since(askedAt) > REVIEW_AFTER,
    receipt: receiptName('decision', revision),
  };
}

const fromWait = (wait: Pick<Wait, 'id' | 'title' | 'nextCheck' | 'askedAt' | 'askedBy' | 'revision'>): WaitItem => ({
  id: wait.id,
  kind: 'wait',
  title: wait.title,
  delivered: false,
  since: wait.askedAt,
  nextCheck: wait.nextCheck,
  overdue: since(wait.nextCheck) > 0,
  askedBy: wait.askedBy,
  receipt: receiptName('wait', wait.revision),
});

/** An entry that is not published yet is the later word on its key. */
function withOutboxes(items: (DecisionItem | WaitItem)[], posted: Posted[]): AttentionItem[] {
  const all = new Map<string, AttentionItem>(items.map((item) => [`${item.kind} ${item.id.toLowerCase()}`, item]));
  for (const { entry, root } of posted) {
    const { id, uid, at } = entry;
    if (entry.kind === 'ask') {
      const other = all.get(`decision ${id.toLowerCase()}`);
      const item = {
        ...decisionItem(id, entry, uid, at),
        source: 'outbox' as const,
        blocks: entry.blocks,
        askedBy: entry.askedBy,
      };
      all.set(`decision ${other && other.title !== entry.title ? uid : id.toLowerCase()}`, item);
    } else if (entry.kind === 'wait')
      all.set(`wait ${id.toLowerCase()}`, fromWait({ ...entry, askedAt: at, revision: uid }));
    else if (entry.kind === 'clear') all.delete(`wait ${id.toLowerCase()}`);
    else
      all.set(
        uid,
        suspicious(
          'unpublished',
          id,
          `An agent in ${root} left a ${entry.kind} report that no hook has published.`,
          cli('sync'),
          at,
        ),
      );
  }
  return [...all.values()];
}

function fromLedger(repo: Repo, tip: string | undefined, board: Board, problems: Unreadable[]): AttentionItem[] {
  const { entries, unreadable } = readMarked(repo, tip);
  const asking = [...entries.values()].filter(
    (entry) => pendingQuestions(entry).length || unappliedAnswers(entry).length,
  );
  problems.push(...unreadable);
  if (asking.length === 0) return [];
  const { answers } = byItem(board);
  return asking.flatMap((entry) => {
    const { id } = entry.item;
    const pending = pendingQuestions(entry, answers(entry.item));
    const decisions = pending.map((question) => ({
      ...decisionItem(
        pending.length > 1 ? `${id}#${question.id}` : id,
        question.briefing,
        question.key,
        question.askedAt,
      ),
      source: 'ledger' as const,
      blocks: [id],
    }));
    const [typed] = unappliedAnswers(entry, answers(entry.item));
    if (!typed) return decisions;
    const title = `An answer to "${typed.briefing.choice}" was typed in and never applied.`;
    return [...decisions, suspicious('unapplied-answer', id, title, cli(`answer ${id} --apply`))];
  });
}

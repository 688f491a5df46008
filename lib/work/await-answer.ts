import { readAttention } from '../attention/attention.ts';
import { itemsOf } from '../attention/items.ts';
import { changes } from '../attention/watch.ts';
import { cli } from '../base/cli.ts';
import { isSlug, tryItem } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { keyOf } from '../board/records.ts';
import { readRecord } from '../board/store.ts';
import type { Repo } from '../git/repo.ts';
import { readTrunk } from '../trunk/trunk.ts';
import { answersTo } from './brief.ts';
import type { Answered } from './reply.ts';

/** Sleeps until a decision is closed, here or on the arbiter. `target` is whatever `answer` takes. */
export async function awaitDecision(repo: Repo, target: string, timeout = Number.POSITIVE_INFINITY): Promise<Answered> {
  const item = tryItem(target.replace(/#(q\d+|flag)$/, ''));
  const end = Date.now() + timeout;
  for await (const problem of changes(repo, end, isSlug(target) ? [keyOf('decision', target)] : [])) {
    const decision = isSlug(target) ? readRecord(repo, 'decision', target) : undefined;
    if (decision?.closed) {
      const { how, question, answer } = decision.closed;
      return { status: how === 'answered' ? 'answered' : 'withdrawn', id: decision.id, question, answer };
    }
    if (decision || problem) continue;
    const attention = readAttention(repo);
    const isOpen = itemsOf(attention, 'decision').some(
      ({ id, blocks }) => id === target || (item && blocks.includes(item.id)),
    );
    if (isOpen || attention.status === 'unknown') continue;
    const last =
      item && answersTo(repo, item, readRecord(repo, 'item', item.entry)?.answers ?? [], readTrunk(repo).tip).at(-1);
    if (last) return { status: 'answered', id: target, ...last };
    throw new Refusal({
      reason: 'not-found',
      message: `No decision is called ${target}.`,
      next: cli('attention --brief'),
    });
  }
  throw new Refusal({
    reason: 'timeout',
    message: `${target} was not answered in time. It is still open.`,
    next: cli(`wait --on ${target}`),
  });
}

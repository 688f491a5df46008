import { readAttention } from '../attention/attention.ts';
import { itemsOf } from '../attention/items.ts';
import { changes } from '../attention/watch.ts';
import { cli } from '../base/cli.ts';
import { isSlug, tryItem } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { type Decision, keyOf } from '../board/records.ts';
import { readRecord } from '../board/store.ts';
import type { Repo } from '../git/repo.ts';
import { endingOf, keysAskedAs } from '../sessions/awaiting.ts';
import { readTrunk } from '../trunk/trunk.ts';
import { answersTo } from './brief.ts';
import type { Answered } from './reply.ts';

/** Sleeps until a decision is closed, here or on the arbiter. `target` is whatever `answer` takes. */
export async function awaitDecision(repo: Repo, target: string, timeout = Number.POSITIVE_INFINITY): Promise<Answered> {
  const item = tryItem(target.replace(/#(q\d+|flag)$/, ''));
  const end = Date.now() + timeout;
  const ids = isSlug(target) ? keysAskedAs(repo, target) : [];
  // The key may be closed and opened again for another question between two looks.
  let seen: Decision | undefined;
  for await (const problem of changes(
    repo,
    end,
    ids.map((id) => keyOf('decision', id)),
  )) {
    const decision = ids.map((id) => readRecord(repo, 'decision', id)).find(Boolean);
    seen ??= decision;
    const closed = decision && ((seen && endingOf(decision, seen.uid)) ?? decision.closed);
    if (decision && closed) {
      const { how, question, answer } = closed;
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

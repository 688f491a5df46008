import { type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';
import { readShared } from '../arbiter/shared.ts';
import { quietly } from '../base/files.ts';
import type { Unreadable } from '../base/refusal.ts';
import { MINUTE, SECOND, sleep } from '../base/time.ts';
import { pullBoard } from '../board/sync.ts';
import { type Repo, readGitConfig } from '../git/repo.ts';
import { asUnreadable } from '../records/sources.ts';
import { ARBITER } from '../trunk/arbiter.ts';
import { readAttention } from './attention.ts';
import { type Attention, type AttentionItem, attentionOf } from './items.ts';
import { forgottenItems } from './survey.ts';

const LOCAL_PAUSE = 2 * SECOND;
const ARBITER_PAUSE = 5 * SECOND;

/** Yields at once, and then whenever something may have changed, until `end`. It yields the arbiter's outage, if any. */
export async function* changes(repo: Repo, end: number, keys: string[] = []): AsyncGenerator<Unreadable | undefined> {
  let [asked, problem] = [0, undefined as Unreadable | undefined];
  for (;;) {
    if (Date.now() - asked >= ARBITER_PAUSE) {
      problem = await pullFromArbiter(repo, keys).catch((error) => asUnreadable('the arbiter', error));
      asked = Date.now();
    }
    yield problem;
    if (Date.now() >= end) return;
    await nextChange(repo, Math.min(LOCAL_PAUSE, end - Date.now()));
  }
}

async function pullFromArbiter(repo: Repo, keys: string[]): Promise<undefined> {
  // One may have been named or dropped since the last look.
  const remote = readGitConfig(repo).get(ARBITER);
  if (remote) await pullBoard(repo, remote, (await readShared(repo)).remoteRefs ?? new Map(), keys);
}

export interface WatchEvent {
  event: 'decision' | 'wait' | 'prompt' | 'suspicious' | 'overdue' | 'closed' | 'unknown' | 'readable';
  /** Worth a bell. */
  ring: boolean;
  status: Attention['status'];
  item?: AttentionItem;
  unreadable?: Unreadable[];
}

/** The present state, for ever, each time with what has changed. It begins with an event for each open item. */
export async function* watchAttention(repo: Repo): AsyncGenerator<{ attention: Attention; events: WatchEvent[] }> {
  let last: Attention | undefined;
  let deep = { at: 0, items: [] as AttentionItem[], problems: [] as Unreadable[] };
  for await (const outage of changes(repo, Number.POSITIVE_INFINITY)) {
    if (Date.now() - deep.at > 5 * MINUTE) {
      deep = { at: Date.now(), items: [], problems: [] };
      deep.items = forgottenItems(repo, deep.problems);
    }
    const { items, unreadable } = readAttention(repo);
    const attention = attentionOf(
      [...items, ...deep.items],
      [...(outage ? [outage] : []), ...unreadable, ...deep.problems],
    );
    yield { attention, events: eventsBetween(last, attention) };
    // An item that cannot be read at the moment has not closed, and is not new when it comes back.
    last =
      attention.status === 'unknown' && last ? { ...attention, items: [...last.items, ...attention.items] } : attention;
    last.items = [...byIdentity(last).values()];
  }
}

const byIdentity = ({ items }: Attention) =>
  new Map(items.map((item) => ['receipt' in item ? item.receipt : `${item.id} ${item.since}`, item]));

function eventsBetween(before: Attention | undefined, after: Attention): WatchEvent[] {
  const { status, unreadable } = after;
  const [old, now] = [before ? byIdentity(before) : new Map<string, AttentionItem>(), byIdentity(after)];
  const isOverdue = (item: AttentionItem | undefined) => item?.kind === 'wait' && item.overdue;
  const events: WatchEvent[] = [];
  if ((status === 'unknown') !== (before?.status === 'unknown'))
    events.push({ event: status === 'unknown' ? 'unknown' : 'readable', ring: false, status, unreadable });
  for (const [key, item] of now) {
    const calls = item.kind === 'prompt' || (item.kind === 'decision' && (!!before || !item.delivered));
    if (!old.has(key)) events.push({ event: item.kind, ring: calls, status, item });
    if (isOverdue(item) && !isOverdue(old.get(key))) events.push({ event: 'overdue', ring: true, status, item });
  }
  const open = new Set(after.items.map(({ kind, id }) => `${kind} ${id}`));
  const closed =
    status === 'unknown'
      ? []
      : [...old].filter(([key, { kind, id }]) => !now.has(key) && !open.has(`${kind} ${id}`)).map(([, item]) => item);
  return [...events, ...closed.map((item): WatchEvent => ({ event: 'closed', ring: false, status, item }))];
}

/** Waits out the pause, or less if a decision's ref is touched. Polling alone is enough to be right. */
async function nextChange({ commonDir }: Repo, pause: number): Promise<void> {
  let watchers: (FSWatcher | undefined)[] = [];
  let timer: NodeJS.Timeout | undefined;
  await new Promise((wake) => {
    timer = setTimeout(wake, pause);
    watchers = ['refs', 'refs/turnkeeper/open/decision', 'reftable'].map((path) =>
      quietly(() => watch(join(commonDir, path), wake).on('error', wake)),
    );
  });
  clearTimeout(timer);
  for (const watcher of watchers) watcher?.close();
  await sleep(50);
}

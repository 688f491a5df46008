import { activeAttempt } from '../lib/attempts/attempts.ts';
import { hookedFile } from '../lib/attempts/jobs.ts';
import { readAttention } from '../lib/attention/attention.ts';
import type { Relayable } from '../lib/attention/deliver.ts';
import { briefLine } from '../lib/attention/describe.ts';
import { type Attention, itemsOf } from '../lib/attention/items.ts';
import type { Role } from '../lib/base/caller.ts';
import { quietly, writeAtomic } from '../lib/base/files.ts';
import { MINUTE, since } from '../lib/base/time.ts';
import { syncInBackground } from '../lib/board/background.ts';
import type { Repo } from '../lib/git/repo.ts';
import { checkoutMark } from '../lib/sessions/sessions.ts';
import { publishOutboxes } from '../lib/work/outboxes.ts';

/** How every hook of a turn begins. It reads this clone alone, and leaves the network to a process of its own. */
export async function look(repo: Repo, role: Role): Promise<Attention> {
  if (role === 'worker') quietly(() => activeAttempt(repo) && writeAtomic(hookedFile(repo), ''));
  const { published, allEmpty } = await publishOutboxes(repo).catch(() => ({ published: 0, allEmpty: false }));
  const attention = readAttention(repo, { outboxes: !allEmpty });
  syncInBackground(repo, { urgent: published > 0 });
  return attention;
}

const LEFT_TO_ITS_SESSION = 10 * MINUTE;

/** Whether this session is the one that has to bring an item to its reader. */
export function isToRelay(
  repo: Repo,
  { session, role }: { session: string; role: Role },
  { askedBy, updatedAt }: Relayable,
): boolean {
  if (role === 'worker')
    return askedBy?.session
      ? askedBy.session === session
      : askedBy?.role === 'worker' && askedBy.checkout === checkoutMark(repo);
  const isAnothers = askedBy?.role === 'primary' && !!askedBy.session && askedBy.session !== session;
  return !(isAnothers && updatedAt && since(updatedAt) < LEFT_TO_ITS_SESSION);
}

export function pinned(attention: Attention): string[] {
  const decisions = itemsOf(attention, 'decision');
  const rest = decisions.length > 5 ? [`and ${decisions.length - 5} more`] : [];
  return [
    ...decisions.slice(0, 5).map(briefLine),
    ...rest,
    ...(attention.status === 'unknown' ? ['turnkeeper cannot read everything'] : []),
  ];
}

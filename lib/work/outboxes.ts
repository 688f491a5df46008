import type { Unreadable } from '../base/refusal.ts';
import type { Repo } from '../git/repo.ts';
import { checkoutRoots } from '../git/worktrees.ts';
import { readOutboxes } from '../outbox/outbox.ts';

/** Publishes the outbox of every checkout to this clone's board. They are nearly always empty, so the rest loads late. */
export async function publishOutboxes(
  repo: Repo,
): Promise<{ published: number; stuck: Unreadable[]; allEmpty?: boolean }> {
  const problems: Unreadable[] = [];
  const posted = readOutboxes(repo, checkoutRoots(repo), problems);
  if (posted.length === 0) return { published: 0, stuck: [], allEmpty: problems.length === 0 };
  const stuck = await (await import('./publish.ts')).publish(repo, posted);
  return { published: posted.length - stuck.length, stuck };
}

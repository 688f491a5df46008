import type { Blocker } from '../base/refusal.ts';
import { commitsOnlyIn, resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';

export interface Holding {
  status: 'held' | 'not-held' | 'tip-moved' | 'branch-missing' | 'unreadable';
  branch: string;
  recorded: string | undefined;
  found: string | undefined;
}

/**
 * Classifies a branch, for each carrier. With a recorded tip, any other tip counts as moved, even one that has the
 * work. It looks at that one ref and nowhere else.
 */
export function holds(repo: Repo, branch: string, recordedTip: string | undefined, carriers: string[]): Holding[] {
  const all = (status: Holding['status'], found?: string) =>
    carriers.map(() => ({ status, branch, recorded: recordedTip, found }));
  try {
    const found = resolveCommit(repo, `refs/heads/${branch}`);
    if (!found) return all('branch-missing');
    if (recordedTip && found !== recordedTip) return all('tip-moved', found);
    const outside = commitsOnlyIn(repo, carriers, [found]);
    return carriers.map((carrier) => ({
      status: outside.has(carrier) ? 'not-held' : 'held',
      branch,
      recorded: carrier,
      found,
    }));
  } catch {
    return all('unreadable');
  }
}

/** The guard keeps agents from moving the integration branch, so mending it is the human's. */
export function holdingBlocker({ status, branch, recorded, found }: Holding): Blocker[] {
  if (status === 'held') return [];
  const restore = recorded ? ` A human can put it back with: git branch --force ${branch} ${recorded}` : '';
  const message = {
    'not-held': `${branch} does not hold ${recorded}, the commit that carries this work.`,
    'tip-moved': `${branch} is at ${found}, and was recorded at ${recorded}.${restore}`,
    'branch-missing': `The branch ${branch} is gone.${restore}`,
    unreadable: `git could not read ${branch}.`,
  }[status];
  return [
    {
      reason: status,
      message,
      next: found ? `git log --oneline -5 ${branch}` : 'git branch',
      recorded: recorded ?? null,
      found: found ?? null,
    },
  ];
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isRefusal } from '../../lib/base/refusal.ts';
import { count, joined } from '../../lib/base/text.ts';
import { git } from '../../lib/git/run.ts';
import { sweep } from '../../lib/work/sweep.ts';
import type { GitHook } from '../event.ts';

/** A merge may have brought finished work to the trunk, so the sweep runs. */
export const postMerge: GitHook = async (repo, { args: [isSquash] }) => {
  if (isSquash === '1') return {};
  // git clears the merge's state only after this hook, and until then no commit can be added.
  const has = (name: string) => existsSync(join(repo.gitDir, name));
  if (has('MERGE_HEAD') && !has('MERGE_AUTOSTASH') && !has('reftable')) git(repo, ['merge', '--quit']);
  try {
    const { released, cleared } = await sweep(repo);
    const done = [
      released.length && `released ${count(released.length, 'finished lock')}`,
      cleared.length && `cleared leftover questions on ${count(cleared.length, 'item')}`,
    ];
    return { notice: done.some(Boolean) ? `turnkeeper: ${joined(done, ' and ')}.` : undefined };
  } catch (error) {
    if (isRefusal(error, 'arbiter-unreachable')) return {};
    throw error;
  }
};

import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Attempt } from '../attempts/attempts.ts';
import { leftoverWork, stageAll } from '../attempts/save-work.ts';
import { RESCUED } from '../attention/unaccounted.ts';
import { removeFile } from '../base/files.ts';
import { lines } from '../base/text.ts';
import { commitTree } from '../git/commits.ts';
import { commitsOnlyIn, currentBranch, isAncestor, resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { git, NO_HOOKS, tryGit } from '../git/run.ts';
import { operationInProgress } from '../git/worktrees.ts';
import { readTrunk } from '../trunk/trunk.ts';

/**
 * Brings a run's worktree back to its branch, if the agent left it elsewhere or halfway through a rebase or merge.
 * Gives the branch that keeps whatever did not fit there.
 */
export function rescue(checkout: Repo, attempt: Attempt): string | undefined {
  const { branch } = attempt;
  const [operation, current] = [operationInProgress(checkout), currentBranch(checkout)];
  if (!operation && current === branch) return undefined;
  const [head, tip] = ['HEAD', `refs/heads/${branch}`].map((name) => resolveCommit(checkout, name));
  if (!head) return undefined;
  const run = (...args: string[]) => git(checkout, [...NO_HOOKS, ...args]);
  const made = madeInRun(checkout, attempt, current);
  const brought = commitsOnlyIn(checkout, [head], [tip ?? attempt.from, ...readTrunk(checkout).tips]);
  if (!operation && (!tip || isAncestor(checkout, tip, head)) && [...brought].every((oid) => made.includes(oid))) {
    run('switch', '--quiet', '--force-create', branch);
    return undefined;
  }
  const { paths, leftOut } = leftoverWork(checkout);
  const aside = made.length || paths.length ? setAside(checkout, attempt, head, leftOut) : undefined;
  run('reset', '--quiet', '--hard');
  // `git am` looks like a rebase, and the reset has already ended a plain merge.
  for (const verb of operation ? [operation, 'am'] : []) tryGit(checkout, [...NO_HOOKS, verb, '--abort']);
  run('switch', '--quiet', '--discard-changes', '--force-create', branch, tip ?? 'HEAD');
  return aside;
}

/** The commits under HEAD that are new since the attempt began, and are on no other branch. */
function madeInRun(checkout: Repo, { startedAt }: Attempt, current: string | undefined): string[] {
  const own = current && !current.startsWith('work/') ? [`--exclude=${current}`] : [];
  const since = `--max-age=${Math.floor(Date.parse(startedAt) / 1000)}`;
  return lines(git(checkout, ['rev-list', since, 'HEAD', '--not', ...own, '--branches', '--remotes']));
}

/** It stages into a copy of the index, so that untracked files stay in the checkout and are saved on the branch too. */
function setAside(checkout: Repo, { id }: Attempt, head: string, leftOut: string[]): string {
  const index = join(checkout.gitDir, 'turnkeeper-index');
  copyFileSync(join(checkout.gitDir, 'index'), index);
  const tree = stageAll({ ...checkout, env: { ...checkout.env, GIT_INDEX_FILE: index } }, leftOut);
  removeFile(index);
  const commit = commitTree(checkout, tree, [head], `Keep what the attempt ${id} left unfinished`);
  git(checkout, [...NO_HOOKS, 'update-ref', RESCUED + id, commit]);
  return (RESCUED + id).slice('refs/heads/'.length);
}

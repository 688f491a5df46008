import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Attempt, attemptsAt, itemOfAttempt, unbindCheckout } from '../attempts/attempts.ts';
import { leftoverWork, saveWork } from '../attempts/save-work.ts';
import { writerBlocker } from '../attempts/writer.ts';
import { cli } from '../base/cli.ts';
import { listFolder, quietly } from '../base/files.ts';
import { withMutex } from '../base/mutex.ts';
import { Refusal } from '../base/refusal.ts';
import { currentBranch, swapRefs } from '../git/refs.ts';
import { openCheckout, type Repo } from '../git/repo.ts';
import { git, NO_HOOKS, tryGit } from '../git/run.ts';
import { fastForward, linkedGitDirs, listWorktrees, requireNoRebase, type Worktree } from '../git/worktrees.ts';
import { wireWorktree } from '../install/worktree.ts';
import type { Start } from './branches.ts';

/** `true` asks for a worktree of its own at the usual place, a string for one at that absolute path. */
export type Where = boolean | string | undefined;

// The user's own post-checkout hook runs. Ours need not, since the wiring is done here.
const SKIP_OURS = { env: { TURNKEEPER_RAN: 'post-checkout' } };

/** Puts the attempt's branch in a checkout. Whatever an earlier attempt left in its checkout is kept. */
export async function prepareCheckout(repo: Repo, attempt: Attempt, start: Start, where: Where): Promise<Repo> {
  const { branch, local, tip } = start;
  const linked = !!where || !repo.root;
  if (local) requireNoRebase(repo, branch);
  const holder = local ? listWorktrees(repo).find((each) => each.branch === branch) : undefined;
  if (holder?.prunable && !existsSync(holder.path)) freeBranch(repo, holder, where);
  else if (holder) {
    const kept = openCheckout(repo, holder.path);
    const writer = writerBlocker(kept);
    if (writer) throw new Refusal(writer);
    // Local changes may be in the way, and they matter more.
    if (tip !== local) quietly(() => fastForward(kept, tip));
    const fits =
      typeof where === 'string'
        ? quietly(() => openCheckout(repo, where).root) === kept.root
        : linked
          ? !holder.main
          : kept.root === repo.root;
    if (fits) return wired(kept);
    saveWork(kept, { id: attempt.id, slug: itemOfAttempt(attempt).slug, status: 'moved' });
    git(kept, [...NO_HOOKS, 'switch', '--quiet', '--detach']);
    for (const old of attemptsAt(kept).filter((each) => each.branch === branch)) unbindCheckout(kept, old);
  }
  const isNew = !local && !linked;
  if (tip !== local && !isNew && (!holder || holder.prunable))
    swapRefs(repo, [{ ref: `refs/heads/${branch}`, from: local, to: tip }]);
  if (linked) return wired(addWorktree(repo, branch, typeof where === 'string' ? where : freePath(repo, branch)));
  return withMutex(join(repo.gitDir, 'turnkeeper-switch'), () =>
    switchHere(repo, attempt, branch, isNew ? tip : undefined),
  );
}

/** A folder that is gone may only have been moved, so git's record of it stays, unless its very place is wanted. */
function freeBranch(repo: Repo, { path, head }: Worktree, where: Where): void {
  const gitDir = linkedGitDirs(repo).get(path);
  if (where === path || !gitDir || !head) return void git(repo, ['worktree', 'remove', path]);
  git(repo, [...NO_HOOKS, `--git-dir=${gitDir}`, 'update-ref', '--no-deref', 'HEAD', head]);
  for (const old of attemptsAt(repo, gitDir)) unbindCheckout({ gitDir }, old);
}

function addWorktree(repo: Repo, branch: string, path: string): Repo {
  const add = () => tryGit(repo, ['worktree', 'add', '--quiet', '--', path, branch], SKIP_OURS);
  if (listFolder(path).length)
    throw new Refusal({ reason: 'checkout-failed', message: `${path} already exists, and is not empty.` });
  // git fails if it meets a worktree that another process is just making, and also when the user's hook fails.
  const { stderr } =
    [add, add].map((each) => (existsSync(join(path, '.git')) ? undefined : each())).findLast(Boolean) ?? {};
  if (existsSync(join(path, '.git'))) return openCheckout(repo, path);
  throw new Refusal({
    reason: 'checkout-failed',
    message: `git could not make a worktree at ${path}: ${stderr?.trim()}`,
  });
}

/** Beside the clone, where no tool that scans the repository comes across it. */
function freePath(repo: Repo, branch: string): string {
  const { commonDir, root } = repo;
  const taken = linkedGitDirs(repo);
  const clone =
    basename(commonDir) === '.git' ? dirname(commonDir) : commonDir.includes('/.git/') && root ? root : commonDir;
  const stem = join(`${clone.replace(/\.git$/, '')}.worktrees`, branch.replace(/^work\//, '').replace(/[/+]/g, '-'));
  for (let number = 1; ; number++) {
    const path = number > 1 ? `${stem}.${number}` : stem;
    if (!existsSync(path) && !taken.has(path)) return path;
  }
}

export function wired(checkout: Repo): Repo {
  wireWorktree(checkout);
  return checkout;
}

function switchHere(repo: Repo, attempt: Attempt, branch: string, createAt?: string): Repo {
  const next = cli(`claim ${attempt.item} --worktree`);
  const writer = writerBlocker(repo);
  if (writer) throw new Refusal({ ...writer, next });
  const other = attemptsAt(repo).findLast(({ state, item }) => state === 'active' && item !== attempt.item);
  if (other && leftoverWork(repo).paths.length) {
    throw new Refusal({
      reason: 'unsaved-work',
      message: `This checkout has uncommitted work on ${other.item}.`,
      next,
    });
  }
  const { code, stderr } = tryGit(
    repo,
    [
      'switch',
      '--quiet',
      '--no-guess',
      '--no-overwrite-ignore',
      ...(createAt ? ['--no-track', '--create', branch, createAt] : [branch]),
    ],
    SKIP_OURS,
  );
  if (code === 0 || currentBranch(repo) === branch) return repo;
  throw new Refusal({
    reason: 'checkout-failed',
    message: `git could not switch to ${branch}: ${stderr.trim()}`,
    next,
  });
}

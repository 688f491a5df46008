import { dirname, join } from 'node:path';
import { quietly, readText } from '../base/files.ts';
import { type Item, itemOfEntry } from '../base/items.ts';
import { currentBranch, listRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { checkoutRoots, linkedGitDirs } from '../git/worktrees.ts';
import { GIT_HOOKS } from '../install/hook-line.ts';
import { reaches, type Target } from './files.ts';

// What the rules ask about the repository. Most commands need none of it, so each answer loads only what it needs.

/** The piece of our state or wiring that a write would change, if any. */
export async function protectedFile(repo: Repo, targets: Target[]): Promise<string | undefined> {
  if (targets.length === 0) return undefined;
  const { commonDir, stateDir } = repo;
  const hit = (path: string) => targets.some((target) => reaches(target, path));
  const inGit = [
    stateDir,
    join(commonDir, 'refs/turnkeeper'),
    join(commonDir, 'config'),
    ...GIT_HOOKS.map((name) => join(commonDir, 'hooks', name)),
  ];
  const { readInstall } = await import('../install/record.ts');
  const wiring = [
    ...(quietly(() => readInstall(repo))?.paths ?? []),
    ...GIT_HOOKS.flatMap((name) => [`.husky/${name}`, `.husky/_/${name}`]),
  ];
  // Removing a whole worktree is for the rule on worktrees to judge.
  const roots = checkoutRoots(repo).filter(
    (root) => root === dirname(commonDir) || !targets.some((target) => reaches(target, root, { inside: false })),
  );
  const isWired = (path: string) => !!quietly(() => readText(path))?.includes('/turnkeeper');
  return (
    inGit.find(hit) ??
    roots.flatMap((root) => wiring.map((path) => join(root, path))).find((path) => hit(path) && isWired(path))
  );
}

/** The first of the picked worktrees that `cleanup` would refuse, and why. */
export async function unsafeWorktree(
  repo: Repo,
  picked: (path: string) => boolean,
): Promise<{ path: string; reasons: string[] } | undefined> {
  if (![...linkedGitDirs(repo).keys()].some(picked)) return undefined;
  const { inspectWorktrees } = await import('../cleanup/inspect.ts');
  const kept = (await inspectWorktrees(repo, ({ worktree }) => !worktree.main && picked(worktree.path))).find(
    ({ blockers }) => blockers.length,
  );
  return kept && { path: kept.worktree.path, reasons: [...new Set(kept.blockers.map(({ reason }) => reason))] };
}

/** The item whose attempt has this branch, or any work branch, while its work has not landed. HEAD is that at `cwd`. */
export async function unlandedItem(repo: Repo, ref: string | undefined, cwd = repo.cwd): Promise<Item | undefined> {
  const refs =
    ref === 'HEAD'
      ? [quietly(() => currentBranch({ ...repo, cwd })) ?? '']
      : ref
        ? [ref]
        : listRefs(repo, ['refs/heads/work/']).keys();
  for (const branch of [...refs].map((each) => each.replace('refs/heads/', ''))) {
    const item = itemOfEntry(/^work\/([^+]+)/.exec(branch)?.[1] ?? '');
    if (item && (await import('../cleanup/unlanded.ts')).isUnlanded(repo, item, branch)) return item;
  }
  return undefined;
}

export async function isLockRef(repo: Repo, ref: string): Promise<boolean> {
  if (!/^refs\/(?!heads\/|tags\/|remotes\/)[^/]+\/(lock\/|\*)/.test(ref)) return false;
  const { lockNamespace } = (await import('../arbiter/shared.ts')).localShared(repo).settings;
  return lockNamespace?.split('/')[1] === ref.split('/')[1];
}

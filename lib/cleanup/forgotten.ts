import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { attemptsAt } from '../attempts/attempts.ts';
import type { Unreadable } from '../base/refusal.ts';
import { DAY } from '../base/time.ts';
import { listRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { readStatus } from '../git/status.ts';
import { linkedGitDirs, listWorktrees } from '../git/worktrees.ts';
import { findCarriers } from '../landing/accept.ts';
import { readSource } from '../records/sources.ts';
import { readTrunk } from '../trunk/trunk.ts';

export interface Forgotten {
  path: string;
  since: string;
  holds: 'unsaved work' | 'commits that no other ref holds';
}

/** Unclaimed worktrees that nobody has touched for a day, and that hold the only copy of something. */
export function forgottenWorktrees(repo: Repo, problems: Unreadable[]): Forgotten[] {
  const modified = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const isOld = (time: number) => Date.now() - time > DAY;
  const quiet = [...linkedGitDirs(repo)].flatMap(([path, gitDir]) => {
    // The reflog would not do, since `git gc` writes it anew.
    const touched = Math.max(...['HEAD', 'index'].map((name) => modified(join(gitDir, name))));
    const claimed = () => attemptsAt(repo, gitDir).some(({ state }) => state === 'active' || state === 'submitted');
    return existsSync(path) && isOld(touched) && !claimed() ? [{ path, touched }] : [];
  });
  if (quiet.length === 0) return [];
  const worktrees = listWorktrees(repo);
  const refs = listRefs(repo, ['refs/heads/', 'refs/remotes/', 'refs/tags/']);
  return quiet.flatMap(
    ({ path, touched }) =>
      readSource(problems, path, (): Forgotten[] => {
        const { changed, untracked } = readStatus({ ...repo, cwd: path });
        const files = [...changed.map((file) => file.path), ...untracked];
        const last = files.reduce((latest, file) => Math.max(latest, modified(join(path, file))), touched);
        const found = { path, since: new Date(last).toISOString() };
        if (files.length) return isOld(last) ? [{ ...found, holds: 'unsaved work' }] : [];
        const { head, branch } = worktrees.find((each) => each.path === path) ?? {};
        const others = [...refs].filter(([name]) => name !== `refs/heads/${branch}`).map(([, oid]) => `^${oid}\n`);
        const alone = head && git(repo, ['rev-list', '-1', '--stdin'], { input: `${head}\n${others.join('')}` });
        return head && alone && !findCarriers(repo, [head], readTrunk(repo).tips).has(head)
          ? [{ ...found, holds: 'commits that no other ref holds' }]
          : [];
      }) ?? [],
  );
}

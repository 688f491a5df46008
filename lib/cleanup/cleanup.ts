import { existsSync, realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { attemptsOf } from '../attempts/attempts.ts';
import { takeWriter } from '../attempts/writer.ts';
import { cli } from '../base/cli.ts';
import { quietly, writeAtomic } from '../base/files.ts';
import { tryItem } from '../base/items.ts';
import { type Blocker, Refusal } from '../base/refusal.ts';
import { lines, shellQuote } from '../base/text.ts';
import { commitsOnlyIn } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { NO_HOOKS, tryGit } from '../git/run.ts';
import { requireWritable } from '../git/writable.ts';
import { readLanded } from '../landing/records.ts';
import { readTrunk } from '../trunk/trunk.ts';
import { type Inspected, inspectWorktrees, removingFile } from './inspect.ts';
import type { Subject } from './proof.ts';

export interface CleanupOptions {
  dryRun?: boolean;
  /** The token that a refusal printed for its ignored files. */
  approve?: string;
  /** Where a relative path starts. */
  directory?: string;
  onProgress?(path: string, done: number, total: number): void;
}

export interface Removal {
  path: string;
  item?: string;
  branch?: string;
  status: 'removed' | 'removable' | 'kept';
  blockers: Blocker[];
}

export interface Cleaned {
  status: 'removed' | 'removable' | 'refused' | 'done';
  worktrees: Removal[];
  blockers: Blocker[];
}

/** Removes the worktrees of an item, or the one at a path, if their work is proved to be preserved. No branch is deleted. */
export async function cleanup(repo: Repo, target: string, options: CleanupOptions = {}): Promise<Cleaned> {
  const given = resolve(options.directory ?? repo.cwd, target);
  const path = quietly(() => realpathSync(given)) ?? given;
  const item = tryItem(target);
  const landed = item && readLanded(repo, item);
  const isOfItem = ({ worktree, attempt }: Subject) =>
    !!item && (attempt ? attempt.item === item.id : !!landed?.branch && landed.branch === worktree.branch);
  let found = await inspectWorktrees(
    repo,
    (subject) => subject.worktree.path === path || isOfItem(subject),
    options.approve,
  );
  if (found.length > 1) found = found.filter(({ worktree }) => !worktree.main);
  if (found.length === 0 && !(item && (landed || attemptsOf(repo, item).length))) {
    const message = `${target} is neither a worktree of this repository nor an item that has had one.`;
    throw new Refusal({ reason: 'no-worktree', message, next: 'git worktree list' });
  }
  const worktrees = await removeAll(repo, found, options);
  const blockers = worktrees.flatMap((removal) =>
    removal.blockers.map((blocker) => ({ ...blocker, worktree: removal.path })),
  );
  return { status: blockers.length ? 'refused' : options.dryRun ? 'removable' : 'removed', worktrees, blockers };
}

/** Goes through every worktree. One with no commits of its own may have been made a moment ago, so it stays. */
export async function cleanupAll(repo: Repo, options: CleanupOptions = {}): Promise<Cleaned> {
  const found = await inspectWorktrees(repo, ({ worktree }) => !worktree.main, options.approve);
  for (const { blockers, worktree, gitDir } of found) {
    if (existsSync(worktree.path) || existsSync(removingFile(gitDir))) continue;
    const message =
      'Its folder is gone, so it goes only when named. If it was moved, run this there: git worktree repair';
    blockers.push({ reason: 'folder-missing', message, next: cli(`cleanup ${shellQuote(worktree.path)}`) });
  }
  for (const { blockers } of withoutOwnCommits(
    repo,
    found.filter(({ blockers }) => blockers.length === 0),
  )) {
    blockers.push({ reason: 'no-commits', message: 'It has no commits of its own, so it goes only when named.' });
  }
  return { status: 'done', worktrees: await removeAll(repo, found, options), blockers: [] };
}

async function removeAll(repo: Repo, found: Inspected[], options: CleanupOptions): Promise<Removal[]> {
  if (!options.dryRun) requireWritable(repo);
  const removals: Removal[] = [];
  for (const subject of found) {
    const { path, branch } = subject.worktree;
    options.onProgress?.(path, removals.length, found.length);
    const blockers =
      subject.blockers.length || options.dryRun ? subject.blockers : await remove(repo, subject, options.approve);
    const status = blockers.length ? 'kept' : options.dryRun ? 'removable' : 'removed';
    removals.push({ path, item: subject.attempt?.item, branch, status, blockers });
  }
  return removals;
}

/** Looks once more, this time as the checkout's only writer. */
async function remove(from: Repo, { worktree: { path }, gitDir }: Inspected, approve?: string): Promise<Blocker[]> {
  // The command may have been run from inside a worktree that goes.
  const repo = { ...from, cwd: from.commonDir };
  const release = takeWriter(gitDir);
  try {
    const [now] = await inspectWorktrees(repo, ({ worktree }) => worktree.path === path, approve);
    if (!now || now.blockers.length) return now?.blockers ?? [];
    if (!release) return [{ reason: 'in-use', message: `Another process has just taken ${path}.` }];
    writeAtomic(removingFile(gitDir), '');
    const { code, stderr } = tryGit(repo, [
      ...NO_HOOKS,
      'worktree',
      'remove',
      ...(now.needsForce ? ['--force'] : []),
      path,
    ]);
    return code === 0 ? [] : [{ reason: 'unreadable', message: `git could not remove it: ${stderr.trim()}` }];
  } finally {
    release?.();
  }
}

/** A merged head and one that never moved are both on the trunk. Only the reflog tells them apart. */
function withoutOwnCommits(repo: Repo, subjects: Inspected[]): Inspected[] {
  const unsure = subjects.filter(({ attempt }) => !attempt?.submitted);
  if (unsure.length === 0) return [];
  const own = commitsOnlyIn(
    repo,
    unsure.flatMap(({ worktree }) => worktree.head ?? []),
    readTrunk(repo).tips,
  );
  const logsOf = ({ gitDir, worktree }: Inspected) => [
    `worktrees/${basename(gitDir)}/HEAD`,
    `refs/heads/${worktree.branch}`,
  ];
  const names = unsure.filter(({ worktree }) => worktree.head).flatMap(logsOf);
  const { stdout } = tryGit(repo, [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--ignore-missing',
    '--format=%gD %gs',
    ...names,
    '--',
  ]);
  const committed = new Set(
    lines(stdout).flatMap((line) => /^(\S+)@\{\d+\} (?:commit|cherry-pick|revert|am)\b/.exec(line)?.[1] ?? []),
  );
  return unsure.filter(
    (subject) => !own.has(subject.worktree.head ?? '') && !logsOf(subject).some((name) => committed.has(name)),
  );
}

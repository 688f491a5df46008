import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { listFolder, quietly, readText } from '../base/files.ts';
import { Refusal } from '../base/refusal.ts';
import { shellQuote } from '../base/text.ts';
import { buildCommit, type Changes, missingIdentity } from './commits.ts';
import { resolveCommit, swapRefs } from './refs.ts';
import { openCheckout, type Repo, requireRoot } from './repo.ts';
import { git, gitOrNo, NO_HOOKS, type Place, tryGit } from './run.ts';

export interface Worktree {
  path: string;
  head: string | undefined;
  branch: string | undefined;
  main: boolean;
  bare: boolean;
  locked: boolean;
  /** Its folder is gone. */
  prunable: boolean;
}

/** Every checkout of this repository, the main one first. */
export function listWorktrees(repo: Repo): Worktree[] {
  const list = () => git(repo, ['worktree', 'list', '--porcelain', '-z']);
  // git fails if it meets a worktree that another process is just making.
  const blocks = (quietly(list) ?? list()).split('\0\0').filter(Boolean);
  return blocks.map((block, index) => {
    const fields = new Map(block.split('\0').map((line) => [line.split(' ', 1)[0], line.replace(/^\S+ ?/, '')]));
    const bare = fields.has('bare');
    const listed = fields.get('worktree') ?? '';
    // For a submodule, git lists the git folder where the main checkout should be.
    const path = index === 0 && !bare && listed === repo.commonDir ? mainOfSubmodule(repo) : listed;
    const branch = fields.get('branch')?.replace('refs/heads/', '');
    const head = fields.get('HEAD')?.replace(/^0+$/, '') || undefined;
    return {
      path,
      head,
      branch,
      main: index === 0,
      bare,
      locked: fields.has('locked'),
      prunable: fields.has('prunable'),
    };
  });
}

/** Each linked worktree's private git folder, by its top. Hooks cannot afford `git worktree list`. */
export function linkedGitDirs({ commonDir }: Repo): Map<string, string> {
  const gitDirs = listFolder(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name));
  return new Map(
    gitDirs.flatMap((gitDir) => {
      const dotGit = quietly(() => readText(join(gitDir, 'gitdir')))?.trim();
      return dotGit ? [[dirname(resolve(gitDir, dotGit)), gitDir] as const] : [];
    }),
  );
}

/** The top of a checkout that is still there, known by what its private git folder holds. */
export const findCheckout = (repo: Repo, isIt: (gitDir: string) => boolean): string | undefined =>
  isIt(repo.commonDir)
    ? listWorktrees(repo)[0]?.path
    : [...linkedGitDirs(repo)].find(([root, gitDir]) => isIt(gitDir) && existsSync(root))?.[0];

/** The top of every checkout, this one first. */
export function checkoutRoots(repo: Repo): string[] {
  const main = basename(repo.commonDir) === '.git' ? [dirname(repo.commonDir)] : [];
  return [...new Set([...(repo.root ? [repo.root] : []), ...main, ...linkedGitDirs(repo).keys()])];
}

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
} as const;

export type Operation = (typeof OPERATIONS)[keyof typeof OPERATIONS];

/** The merge, rebase, cherry-pick or revert that this checkout is in the middle of. */
export function operationInProgress(place: Place & { gitDir: string }): Operation | undefined {
  // A reftable repository keeps the last two as refs, not as files.
  const asRefs = existsSync(join(place.gitDir, 'reftable'));
  return Object.entries(OPERATIONS).find(([name]) =>
    asRefs && /^(CHERRY|REVERT)/.test(name)
      ? gitOrNo(place, ['rev-parse', '--quiet', '--verify', name])
      : existsSync(join(place.gitDir, name)),
  )?.[1];
}

/** Refuses a branch that is being rebased. git lists that checkout as detached, and will overwrite the branch at the end. */
export function requireNoRebase(repo: Repo, branch: string, reason = 'operation-in-progress'): void {
  const isRebasing = (gitDir: string) =>
    ['rebase-merge', 'rebase-apply'].some(
      (name) => readText(join(gitDir, name, 'head-name')) === `refs/heads/${branch}\n`,
    );
  const path = findCheckout(repo, isRebasing);
  if (!path) return;
  const message = `${branch} is being rebased in ${path}. Finish that or abort it first.`;
  throw new Refusal({ reason, message, next: `git -C ${shellQuote(path)} status`, found: 'rebase' });
}

/** Moves a checked-out branch, its index and its files together. Local changes in the way refuse it. */
export function fastForward(checkout: Repo, commit: string): void {
  const merge = [
    'merge',
    '--ff-only',
    '--quiet',
    '--no-autostash',
    '--no-verify-signatures',
    '--no-squash',
    '--strategy=ort',
    '--no-overwrite-ignore',
    commit,
  ];
  const { code, stderr } = tryGit(checkout, [...NO_HOOKS, '-c', 'maintenance.auto=false', ...merge], {
    env: missingIdentity(checkout),
  });
  if (code !== 0) {
    const message = `The checkout at ${checkout.root} could not take the commit: ${stderr.trim()}`;
    throw new Refusal({ reason: 'checkout-busy', message, next: 'git status' });
  }
}

/** Moves a branch forward. Where it is checked out, a bare ref update would be undone by the next commit there. */
export function advanceBranch(repo: Repo, branch: string, from: string, to: string): boolean {
  requireNoRebase(repo, branch, 'checkout-busy');
  const path = listWorktrees(repo).find((worktree) => worktree.branch === branch && !worktree.prunable)?.path;
  if (path) fastForward(openCheckout(repo, path), to);
  return !!path || swapRefs(repo, [{ ref: `refs/heads/${branch}`, from, to }]);
}

/** Commits `changes` alone on the current branch. Whatever else is staged stays staged. */
export function commitHere(repo: Repo, changes: Changes, message: string): string {
  requireRoot(repo);
  const commit = buildCommit(repo, resolveCommit(repo, 'HEAD'), changes, message);
  fastForward(repo, commit);
  return commit;
}

function mainOfSubmodule(repo: Repo): string {
  if (repo.gitDir === repo.commonDir && repo.root) return repo.root;
  const { stdout } = tryGit({ cwd: repo.commonDir, env: repo.env }, ['--git-dir=.', 'rev-parse', '--show-toplevel']);
  return stdout.trim() || repo.commonDir;
}

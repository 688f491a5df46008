import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { quietly, readText } from '../base/files.ts';
import { Refusal } from '../base/refusal.ts';
import { commitTree } from '../git/commits.ts';
import { currentBranch, resolveCommit, swapRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { git, NO_HOOKS } from '../git/run.ts';
import { readStatus } from '../git/status.ts';
import { operationInProgress } from '../git/worktrees.ts';

const SECRET =
  /(^|\/)(\.env[^/]*|[^/]+\.env|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)[^/.]*|(credentials|secrets?|service-account[^/]*)\.(json|ya?ml|toml)|credentials|[^/]+\.(pem|key|p12|pfx|p8|ppk|jks|keystore))$/i;

/** A private key, or a service account's, whatever the file is called. Code that only mentions one is work. */
function isKey(path: string): boolean {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  const text = stat?.isFile() && stat.size < 16_384 && quietly(() => readText(path));
  return !!text && /^(\{[^{}]*"private_key": *")?-----BEGIN [A-Z ]*PRIVATE KEY/.test(text.trimStart());
}

export interface Saved {
  /** Undefined when there was nothing to save. */
  commit: string | undefined;
  /** Untracked files that look like secrets, and nested repositories. They stay in the checkout. */
  leftOut: string[];
}

export interface Sealing {
  id: string;
  /** The issue's number or the item's slug. */
  slug: string;
  /** How the attempt stands, for the commit's subject. */
  status: string;
  /** The branch that must be checked out. */
  branch?: string;
}

/** What a seal would commit, and what it would leave out. */
export function leftoverWork(checkout: Repo): { paths: string[]; leftOut: string[] } {
  const { changed, untracked } = readStatus(checkout);
  const leftOut = new Set(
    untracked.filter((path) => SECRET.test(path) || path.endsWith('/') || isKey(join(checkout.cwd, path))),
  );
  const paths = [...changed.map(({ path }) => path), ...untracked.filter((path) => !leftOut.has(path))];
  return { paths, leftOut: [...leftOut] };
}

/** Commits whatever is left in a checkout. No hook runs, since no check is worth losing work for. */
export function saveWork(checkout: Repo, { id, slug, status, branch }: Sealing): Saved {
  requireSettled(checkout, branch);
  const { paths, leftOut } = leftoverWork(checkout);
  const head = resolveCommit(checkout, 'HEAD');
  if (paths.length === 0 || !head) return { commit: undefined, leftOut };
  const tree = stageAll(checkout, leftOut);
  if (tree === git(checkout, ['rev-parse', `${head}^{tree}`])) return { commit: undefined, leftOut };
  const commit = commitTree(checkout, tree, [head], `Seal attempt work for #${slug} (${status})\n\nAttempt-Id: ${id}`);
  moveHead(checkout, head, commit);
  return { commit, leftOut };
}

/** Stages everything but `leftOut`, and gives the tree. */
export function stageAll(checkout: Repo, leftOut: string[]): string {
  const input = ['.', ...leftOut.map((path) => `:(exclude,literal)${path}`)].join('\0');
  git(checkout, [...NO_HOOKS, 'add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'], { input });
  return git(checkout, [...NO_HOOKS, 'write-tree']);
}

/** Refuses a checkout that is in the middle of something, or that is not on `branch`. */
export function requireSettled(checkout: Repo, branch?: string): void {
  const operation = operationInProgress(checkout);
  if (operation) {
    const message = `${checkout.root} is in the middle of a ${operation}. Finish it or abort it first.`;
    throw new Refusal({ reason: 'operation-in-progress', message, next: 'git status', found: operation });
  }
  const found = branch && currentBranch(checkout);
  if (found === branch) return;
  const message = `${checkout.root} is on ${found ?? 'a detached HEAD'}, and the attempt's branch is ${branch}.`;
  throw new Refusal({
    reason: 'head-moved',
    message,
    next: `git switch ${resolveCommit(checkout, `refs/heads/${branch}`) ? '' : '--create '}${branch}`,
    recorded: branch,
    found: found ?? null,
  });
}

export function moveHead(checkout: Repo, from: string, to: string): void {
  if (swapRefs(checkout, [{ ref: 'HEAD', from, to }])) return;
  throw new Refusal({
    reason: 'head-moved',
    message: 'Something else committed at the same moment. Run this again.',
    recorded: from,
  });
}

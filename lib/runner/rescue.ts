import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Attempt } from '../attempts/attempts.ts';
import { leftoverWork, stageAll } from '../attempts/save-work.ts';
import { RESCUED } from '../attention/unaccounted.ts';
import { readText, removeFile } from '../base/files.ts';
import type { Item } from '../base/items.ts';
import { lines } from '../base/text.ts';
import { commitTree } from '../git/commits.ts';
import { resolveObjects } from '../git/objects.ts';
import { commitsOnlyIn, currentBranch, isAncestor, listRefs, resolveCommit } from '../git/refs.ts';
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
  const alone = [...NO_HOOKS, '-c', 'submodule.recurse=false'];
  const run = (...args: string[]) => git(checkout, [...alone, ...args]);
  const brought = [...commitsOnlyIn(checkout, [head], [tip ?? attempt.base, ...readTrunk(checkout).tips])];
  // A branch that the agent made, and may have pushed, is no sign that a commit is someone else's.
  const own = (pattern: string) => (current && !current.startsWith('work/') ? [`--exclude=${pattern}`] : []);
  const made = newSince(checkout, attempt, [...own(`${current}`), '--branches', ...own(`*/${current}`), '--remotes']);
  if (!operation && (!tip || isAncestor(checkout, tip, head)) && brought.every((oid) => made.has(oid))) {
    run('switch', '--quiet', '--force-create', branch);
    return undefined;
  }
  const { paths, leftOut } = leftoverWork(checkout);
  // Going back would write over a file that cannot be saved. The run then stays unsettled, with its lock.
  if (
    resolveObjects(
      checkout,
      leftOut.flatMap((path) => [`${head}:${path}`, `${tip}:${path}`]),
    ).some(Boolean)
  )
    return undefined;
  const recent = newSince(checkout, attempt, []);
  const hasWork = operation || paths.length > 0 || brought.some((oid) => recent.has(oid));
  // A rebase has yet to replay the rest of what it started from.
  const start = ['merge', 'apply']
    .map((kind) => readText(join(checkout.gitDir, `rebase-${kind}/orig-head`)))
    .find(Boolean)
    ?.trim();
  const aside = hasWork ? setAside(checkout, attempt, start ? [head, start] : [head], leftOut) : undefined;
  run('reset', '--quiet', '--hard');
  // `git am` looks like a rebase, and the reset has already ended a plain merge.
  for (const verb of operation ? [operation, 'am'] : []) tryGit(checkout, [...alone, verb, '--abort']);
  run('switch', '--quiet', '--discard-changes', '--force-create', branch, tip ?? 'HEAD');
  return aside;
}

/** Tells a later attempt what earlier ones had to leave aside. */
export function describeRescued(repo: Repo, { entry }: Item): string | false {
  const branches = [...listRefs(repo, [`${RESCUED}${entry}.????????`]).keys()].map((ref) =>
    ref.slice('refs/heads/'.length),
  );
  return (
    branches.length > 0 &&
    `Earlier attempts left work that did not fit on your branch. Take what is of use from: ${branches.join(', ')}`
  );
}

/** The commits under HEAD that are new since the attempt began, and that `others` do not reach. */
function newSince(checkout: Repo, { startedAt }: Attempt, others: string[]): Set<string> {
  const since = `--max-age=${Math.floor(Date.parse(startedAt) / 1000)}`;
  return new Set(lines(git(checkout, ['rev-list', since, 'HEAD', '--not', ...others])));
}

/** It stages into a copy of the index, so that untracked files stay in the checkout and are saved on the branch too. */
function setAside(checkout: Repo, { id }: Attempt, parents: string[], leftOut: string[]): string {
  const index = join(checkout.gitDir, 'turnkeeper-index');
  copyFileSync(join(checkout.gitDir, 'index'), index);
  const tree = stageAll({ ...checkout, env: { ...checkout.env, GIT_INDEX_FILE: index } }, leftOut);
  removeFile(index);
  const commit = commitTree(checkout, tree, parents, `Keep what the attempt ${id} left unfinished`);
  git(checkout, [...NO_HOOKS, 'update-ref', RESCUED + id, commit]);
  return (RESCUED + id).slice('refs/heads/'.length);
}

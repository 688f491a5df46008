import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { quietly, readText, writeAtomic } from '../base/files.ts';
import { EXIT, Refusal } from '../base/refusal.ts';
import { look, lookFile } from './look.ts';
import { git, nulSeparated, type Place } from './run.ts';

/** One checkout of a repository, or a bare repository. Git runs at its top. */
export interface Repo extends Place {
  /** The top of the working tree. A bare repository has none. */
  root: string | undefined;
  /** This checkout's private git folder. */
  gitDir: string;
  commonDir: string;
  /** Where this clone's local state lives. */
  stateDir: string;
  emptyTree: string;
}

/** Git exports these to its hooks. Left in place, they would aim every command at that one checkout. */
const LOCATION = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_PREFIX'];

const EMPTY_TREE = {
  sha1: '4b825dc642cb6eb9a060e54bf8d69288fbee4904',
  sha256: '6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321',
};

/** Opens the checkout that holds `directory`. A git hook passes `inherit` to see the index being committed. */
export function openRepo(directory = '.', { inherit = false, env: given = process.env } = {}): Repo {
  const env: NodeJS.ProcessEnv = { ...given, GIT_OPTIONAL_LOCKS: '0' };
  if (!inherit) for (const name of LOCATION) delete env[name];
  const start = resolve(directory);
  const { stdout, stderr } = look({ cwd: start, env });
  const [format, gitDir, commonDir, root] = stdout.split('\n');
  if (!gitDir || !commonDir) {
    const cause = existsSync(start) ? stderr.trim() : 'there is no such folder';
    // After a clone is moved, its worktrees still point at the old place.
    const link = quietly(() => readText(join(start, '.git')));
    const moved = link?.includes('/worktrees/') ? '. If the clone was moved, run this in it: git worktree repair' : '';
    throw new Refusal(
      { reason: 'no-repository', message: `Cannot read a git repository at ${start}: ${cause}${moved}` },
      EXIT.unknown,
    );
  }
  const emptyTree = format === 'sha256' ? EMPTY_TREE.sha256 : EMPTY_TREE.sha1;
  const stateDir = join(commonDir, 'turnkeeper');
  return { cwd: root || gitDir, env, root: root || undefined, gitDir, commonDir, stateDir, emptyTree };
}

/** Spares later commands in this checkout the git process that finds it. */
export function rememberCheckout({ root, gitDir, commonDir, emptyTree }: Repo): void {
  const answer = `${[emptyTree === EMPTY_TREE.sha256 ? 'sha256' : 'sha1', gitDir, commonDir, root].join('\n')}\n`;
  if (root) quietly(() => readText(lookFile(gitDir)) === answer || writeAtomic(lookFile(gitDir), answer));
}

/** Another checkout, opened with the same environment. */
export const openCheckout = (repo: Repo, path: string): Repo => openRepo(path, { env: repo.env });

export function requireRoot(repo: Repo): string {
  if (repo.root) return repo.root;
  throw new Refusal({ reason: 'no-checkout', message: 'This needs a working tree, and this repository is bare.' });
}

const configs = new WeakMap<Repo, Map<string, string>>();

/** A git setting, by the name that `git config --list` prints. They are all read once. */
export const gitConfig = (repo: Repo, name: string): string | undefined => allGitConfig(repo).get(name);

export const allGitConfig = (repo: Repo): Map<string, string> => configs.get(repo) ?? readGitConfig(repo);

export function readGitConfig(repo: Repo): Map<string, string> {
  const pairs = nulSeparated(git(repo, ['config', '--list', '-z'])).map((entry) => entry.split('\n'));
  const config = new Map(pairs.map(([key = '', ...value]) => [key, value.length ? value.join('\n') : 'true']));
  configs.set(repo, config);
  return config;
}

export function setGitConfig(repo: Repo, name: string, value: string): void {
  git(repo, ['config', '--local', name, value]);
  configs.delete(repo);
}

import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder } from '../base/files.ts';
import { lines } from '../base/text.ts';
import { resolveObjects } from '../git/objects.ts';
import { commitsOnlyIn } from '../git/refs.ts';
import { GitError, git, nulSeparated, type Place, tryGit } from '../git/run.ts';
import { parseStatus, statusArgs } from '../git/status.ts';

/** What removing a checkout would destroy. Paths start at its top. */
export interface Contents {
  changed: { path: string; deleted: boolean }[];
  untracked: string[];
  ignored: string[];
  /** Edited under skip-worktree or assume-unchanged, which `git status` does not show. */
  hidden: string[];
  nested: string[];
  hasSubmodules: boolean;
}

/** What `readContents` needs git to say in a checkout. */
export const QUESTIONS = [statusArgs(true), ['ls-files', '-v', '--stage', '-z']];

export function readContents(place: Place, answers = QUESTIONS.map((args) => tryGit(place, args))): Contents {
  const [status = '', index = ''] = answers.map((result, at) => {
    // git only warns about a folder that it cannot open, and what is in there is unknown.
    if (result.code !== 0 || /could not open|unable to access|Permission denied/.test(result.stderr))
      throw new GitError(QUESTIONS[at] ?? [], result);
    return result.stdout;
  });
  const files = nulSeparated(index).map((line) => {
    const [flag = '', mode, oid] = line.split(' ', 3);
    return { flag, mode, oid, path: line.slice(line.indexOf('\t') + 1) };
  });
  const inside = (path: string) => join(place.cwd, path);
  const submodules = files.filter(({ mode }) => mode === '160000').map(({ path }) => path);
  const folders = new Set(files.map(({ path }) => dirname(path)));
  for (const folder of folders) folders.add(dirname(folder));
  const contents: Contents = {
    ...parseStatus(status),
    hidden: editedAmong(
      place,
      files.filter(({ flag, mode }) => /[a-zS]/.test(flag) && mode !== '160000'),
    ),
    nested: [...folders].filter((folder) => folder !== '.' && existsSync(inside(`${folder}/.git`))),
    hasSubmodules: false,
  };
  for (const path of submodules) {
    const dotGit = lstatSync(inside(`${path}/.git`), { throwIfNoEntry: false });
    // git does not look into a submodule that was never set up.
    if (!dotGit) contents.untracked.push(...listFolder(inside(path)).map((name) => `${path}/${name}`));
    else if (dotGit.isDirectory()) contents.nested.push(path);
    else {
      const sub = readContents({ ...place, cwd: inside(path) });
      for (const name of ['untracked', 'ignored', 'hidden', 'nested'] as const)
        contents[name].push(...sub[name].map((each) => `${path}/${each}`));
      contents.hasSubmodules = true;
    }
  }
  return contents;
}

/** The submodules of a worktree that have commits which neither a remote nor the main checkout's copy has. */
export function submodulesWithOwnCommits(place: Place, gitDir: string, commonDir: string, under = 'modules'): string[] {
  if (!existsSync(join(gitDir, under))) return [];
  return readdirSync(join(gitDir, under), { withFileTypes: true }).flatMap((entry) => {
    const name = join(under, entry.name);
    if (!entry.isDirectory()) return [];
    if (!existsSync(join(gitDir, name, 'objects'))) return submodulesWithOwnCommits(place, gitDir, commonDir, name);
    // The work tree is overridden because the one in its settings may be gone.
    const at = (top: string) => ({ cwd: join(top, name), env: { ...place.env, GIT_DIR: '.', GIT_WORK_TREE: '.' } });
    let own = lines(git(at(gitDir), ['rev-list', '--all', '--reflog', '--not', '--remotes']));
    if (
      own.length &&
      existsSync(join(commonDir, name, 'objects')) &&
      resolveObjects(at(commonDir), own).every(Boolean)
    ) {
      own = [...commitsOnlyIn(at(commonDir), own, lines(git(at(commonDir), ['rev-list', '--no-walk', '--all'])))];
    }
    const deeper = submodulesWithOwnCommits(place, gitDir, commonDir, join(name, 'modules'));
    return own.length ? [name.replaceAll('modules/', ''), ...deeper] : deeper;
  });
}

function editedAmong(place: Place, files: { path: string; oid?: string }[]): string[] {
  // A sparse checkout lacks such files, and a file that is not there holds no work.
  const present = files.filter(({ path }) => lstatSync(join(place.cwd, path), { throwIfNoEntry: false }));
  if (present.length === 0) return [];
  const isFile = ({ path }: { path: string }) => lstatSync(join(place.cwd, path)).isFile();
  const input = present
    .filter(isFile)
    .map(({ path }) => `${JSON.stringify(path)}\n`)
    .join('');
  const hashes = lines(git(place, ['hash-object', '--stdin-paths'], { input })).values();
  return present.filter((file) => !isFile(file) || hashes.next().value !== file.oid).map(({ path }) => path);
}

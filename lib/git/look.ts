import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { quietly, readText } from '../base/files.ts';
import { type Place, tryGit } from './run.ts';

// In a bare repository only the last question fails.
const QUESTIONS = [
  '--path-format=absolute',
  '--show-object-format',
  '--git-dir',
  '--git-common-dir',
  '--show-toplevel',
];

export const lookFile = (gitDir: string): string => join(gitDir, 'turnkeeper-look');

/**
 * Where a checkout and its git folders are, a line for each question. The answer that git gave when the checkout
 * was wired serves while the nearest `.git` still leads to the same two folders.
 */
export function look(place: Place): { stdout: string; stderr: string } {
  const nearest = quietly(() => nearestDotGit(place));
  const stdout = (nearest && quietly(() => readText(lookFile(nearest.gitDir)))) ?? '';
  const [, gitDir, , root] = stdout.split('\n');
  return nearest && gitDir === nearest.gitDir && root === nearest.root
    ? { stdout, stderr: '' }
    : tryGit(place, ['rev-parse', ...QUESTIONS]);
}

/** Undefined wherever git might choose otherwise. */
function nearestDotGit({ cwd, env }: Place): { root: string; gitDir: string } | undefined {
  if (env.GIT_WORK_TREE || env.GIT_COMMON_DIR || env.GIT_CEILING_DIRECTORIES) return undefined;
  for (let root = realpathSync.native(cwd); root !== dirname(root); root = dirname(root)) {
    const dotGit = join(root, '.git');
    const stat = statSync(dotGit, { throwIfNoEntry: false });
    if (!stat && existsSync(join(root, 'HEAD'))) return undefined;
    if (!stat) continue;
    const gitDir = stat.isFile() ? resolve(root, readText(dotGit)?.replace(/^gitdir: |\r?\n$/g, '') ?? '') : dotGit;
    return !env.GIT_DIR || resolve(cwd, env.GIT_DIR) === gitDir ? { root, gitDir } : undefined;
  }
  return undefined;
}

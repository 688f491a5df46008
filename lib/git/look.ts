import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { quietly, readText, writeAtomic } from '../base/files.ts';
import { type Place, tryGit } from './run.ts';

// In a bare repository only the last question fails.
const QUESTIONS = [
  '--path-format=absolute',
  '--show-object-format',
  '--git-dir',
  '--git-common-dir',
  '--show-toplevel',
];

/**
 * Where a checkout and its git folders are, a line for each question. git's answer is kept in the git folder, and
 * serves again while the nearest `.git` still leads to the same two folders.
 */
export function look(place: Place): { stdout: string; stderr: string } {
  const nearest = quietly(() => nearestDotGit(place));
  const kept = nearest && join(nearest.gitDir, 'turnkeeper-look');
  const fits = (answer: string) => {
    const [, gitDir, commonDir = '', root] = answer.split('\n');
    return gitDir === nearest?.gitDir && root === nearest?.root && existsSync(join(commonDir, 'turnkeeper/hook'));
  };
  const stdout = kept && quietly(() => readText(kept));
  if (stdout && fits(stdout)) return { stdout, stderr: '' };
  const answer = tryGit(place, ['rev-parse', ...QUESTIONS]);
  if (kept && fits(answer.stdout)) quietly(() => writeAtomic(kept, answer.stdout));
  return answer;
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

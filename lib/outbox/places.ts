import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, quietly, readText, writeAtomic } from '../base/files.ts';
import { fingerprint } from '../base/ids.ts';
import type { Repo } from '../git/repo.ts';

// A sandbox may let an agent write only below the folder where it was started. Its outbox is then there.

const folder = (repo: Repo) => join(repo.stateDir, 'started-in');

/** The folders from `root` down to this process's own. */
export function pathDown(root: string): string[] {
  const here = quietly(process.cwd);
  const steps = here?.startsWith(`${root}/`) ? here.slice(root.length + 1).split('/') : [];
  return [root, ...steps.map((_, at) => join(root, ...steps.slice(0, at + 1)))];
}

/** For a session's first hook, which runs outside the sandbox and in that folder. */
export function noteStartingFolder(repo: Repo): void {
  const here = pathDown(repo.cwd).slice(1).at(-1);
  if (here) writeAtomic(join(folder(repo), `v1-${fingerprint(here)}`), here);
}

/** The folders inside these checkouts that may have an outbox. A repository in there keeps its own. */
export function nestedPlaces(repo: Repo, roots: string[]): string[] {
  const noted = listFolder(folder(repo)).map((name) => readText(join(folder(repo), name)) ?? '');
  return [...noted, ...pathDown(repo.cwd)].filter(
    (path) => roots.some((root) => path.startsWith(`${root}/`)) && !existsSync(join(path, '.git')),
  );
}

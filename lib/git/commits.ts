import { gitConfig, type Repo } from './repo.ts';
import { git, IN_UTF8, NO_HOOKS, tryGit } from './run.ts';

/** New text by path, or null to delete the file. */
export type Changes = Map<string, string | null>;

export interface Draft {
  parents: string[];
  message: string;
  changes?: Changes;
}

const OURS = { NAME: 'turnkeeper', EMAIL: 'turnkeeper@localhost' };

/**
 * Writes unsigned commits under our own name in one process, with no checkout and no ref moved.
 * Each starts from its first parent's tree.
 */
export function writeCommits(repo: Repo, drafts: Draft[]): string[] {
  if (drafts.length === 0) return [];
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const quoted = (path: string) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const scratch = 'refs/turnkeeper-scratch';
  const script = drafts.flatMap(({ parents, message, changes = [] }, index) => [
    `commit ${scratch}\nmark :${index + 1}\n`,
    `committer ${OURS.NAME} <${OURS.EMAIL}> ${Math.floor(Date.now() / 1000)} +0000\n${data(`${message}\n`)}`,
    ...parents.map((parent, nth) => `${nth ? 'merge' : 'from'} ${parent}\n`),
    ...[...changes].map(([path, text]) =>
      text === null ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(text)}`,
    ),
    // A branch that has been reset is never written as a ref.
    `\nget-mark :${index + 1}\nreset ${scratch}\n\n`,
  ]);
  return git(repo, [...NO_HOOKS, 'fast-import', '--quiet', '--done'], { input: `${script.join('')}done\n` }).split(
    '\n',
  );
}

/** Builds a commit for one of the user's branches: `parent` with `changes`. No ref moves. */
export function buildCommit(
  repo: Repo,
  parent: string | undefined,
  changes: Changes,
  message: string,
  env?: NodeJS.ProcessEnv,
): string {
  const parents = parent ? [parent] : [];
  const [draft] = writeCommits(repo, [{ parents, message, changes }]);
  return commitTree(repo, `${draft}^{tree}`, parents, message, env);
}

/** A commit under the user's name, signed if their settings ask for it. No ref moves and no hook runs. */
export function commitTree(
  repo: Repo,
  tree: string,
  parents: string[],
  message: string,
  env?: NodeJS.ProcessEnv,
): string {
  const args = [...IN_UTF8, 'commit-tree', ...parents.flatMap((parent) => ['-p', parent]), tree];
  const options = { input: message.replace(/\n?$/, '\n'), env: { ...missingIdentity(repo), ...env } };
  const signed =
    /^(true|yes|on|1)$/i.test(gitConfig(repo, 'commit.gpgsign') ?? '') && tryGit(repo, [...args, '-S'], options);
  // An unattended run often has no key at hand. An unsigned commit can be signed later, and lost work cannot.
  return signed && signed.code === 0 ? signed.stdout.trim() : git(repo, args, options);
}

/** Our name for whatever part of the git identity is not set, so that saving work never fails for want of one. */
export function missingIdentity(repo: Repo): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    for (const [part, fallback] of Object.entries(OURS)) {
      const configured = [role, 'user'].some((section) => gitConfig(repo, `${section}.${part}`.toLowerCase()));
      if (!configured && !repo.env[`GIT_${role}_${part}`] && !repo.env[part]) env[`GIT_${role}_${part}`] = fallback;
    }
  }
  return env;
}

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listArbiter } from '../arbiter/remote.ts';
import { cli } from '../base/cli.ts';
import { quietly, readText } from '../base/files.ts';
import { type Blocker, messageOf } from '../base/refusal.ts';
import { SECOND } from '../base/time.ts';
import { openCheckout, type Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { checkoutRoots } from '../git/worktrees.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { ourLines, withWiring } from './harness-files.ts';
import { BEGIN, GIT_HOOKS, PROBE_ANSWER } from './hook-line.ts';
import { readInstall, type Wiring } from './record.ts';

export interface Diagnosis {
  /** The hooks that answered the probe. */
  fired: string[];
  problems: Blocker[];
}

/** Fires each installed hook with a probe that records nothing. `known` is the wiring of every harness. */
export async function diagnose(repo: Repo, known: Wiring[]): Promise<Diagnosis> {
  const found: Diagnosis = { fired: [], problems: [] };
  const problem = (reason: string, message: string, next?: string) =>
    void found.problems.push({ reason, message, next });
  const install = readInstall(repo);
  if (!install || !existsSync(join(repo.stateDir, 'hook'))) {
    problem('not-installed', 'turnkeeper is not set up in this clone.', cli('init'));
    return found;
  }
  const mend = cli('init');
  const fire = (name: string, program: string, args: string[]) => {
    const env = { ...repo.env, TURNKEEPER_PROBE: '1', TURNKEEPER_RAN: undefined, CLAUDE_PROJECT_DIR: repo.cwd };
    const input = JSON.stringify({ tool_name: 'Bash', tool_input: { command: 'git status' } });
    const { stdout, stderr } = spawnSync(program, args, {
      cwd: repo.cwd,
      env,
      input,
      encoding: 'utf8',
      timeout: 20 * SECOND,
    });
    if (`${stdout}${stderr}`.includes(PROBE_ANSWER)) found.fired.push(name);
    else
      problem(
        'hook-silent',
        `The ${name} hook did not answer. Node may be gone, or the installed copy damaged. Run init from the package again.`,
        __dirname.startsWith(repo.stateDir) ? undefined : mend,
      );
  };
  if (install.version !== VERSION)
    problem('outdated', `This clone runs version ${install.version}, and this is ${VERSION}.`, mend);

  // Gemini's shell empties the setting for each command, which says nothing about the repository.
  const hooks = resolve(
    repo.cwd,
    git(repo, ['rev-parse', '--git-path', 'hooks'], {
      env: { GIT_CONFIG_COUNT: undefined, GIT_CONFIG_PARAMETERS: undefined },
    }),
  );
  for (const name of GIT_HOOKS) {
    // Our lines come first in the file and stop it, so the user's own hook does not run.
    if (quietly(() => readText(join(hooks, name)))?.includes(BEGIN)) fire(`git ${name}`, join(hooks, name), []);
    else
      problem(
        'hook-missing',
        `git's ${name} hook in ${hooks} does not call turnkeeper. Another tool may have rewritten it.`,
        mend,
      );
  }

  const wanted = new Map(
    [...known.filter(({ path }) => install.shared.includes(path)), ...install.wiring].map((each) => [each.path, each]),
  );
  for (const root of checkoutRoots(repo).filter((each) => existsSync(each))) {
    try {
      if (root !== repo.root) openCheckout(repo, root);
    } catch (error) {
      problem('no-repository', messageOf(error), 'git worktree repair');
    }
    for (const wiring of root === repo.root ? wanted.values() : install.wiring) {
      const path = join(root, wiring.path);
      try {
        const text = readText(path);
        const again = install.shared.includes(wiring.path) ? cli('init --shared') : mend;
        if (text === undefined || withWiring(text, wiring, path) !== text)
          problem('hook-missing', `${path} lacks the hooks for ${wiring.harness}, or has other ones.`, again);
        else if (root !== repo.root) continue;
        else if (wiring.hooks)
          for (const { event, command } of ourLines(text, path))
            fire(`${wiring.harness} ${event}`, '/bin/sh', ['-c', command]);
        else
          fire(`${wiring.harness} plugin`, process.execPath, [
            '-p',
            `require(process.argv[1]).${wiring.harness}.name && '${PROBE_ANSWER}'`,
            join(repo.stateDir, 'runtime/plugins.cjs'),
          ]);
      } catch (error) {
        problem('malformed-json', messageOf(error), mend);
      }
    }
  }
  const remote = arbiterOf(repo);
  if (remote) await listArbiter(repo, remote).catch((error) => found.problems.push(...error.blockers));
  return found;
}

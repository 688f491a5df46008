import { resolve } from 'node:path';
import type { Blocker } from '../base/refusal.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { realPath, writtenFiles } from './files.ts';
import { readGitCall, runsHooks } from './git-call.ts';
import { type Case, RULES } from './rules.ts';
import { type Call, readCalls } from './shell.ts';

export interface Intent {
  /** A shell command. */
  command?: string;
  /** Files that a tool would write. */
  paths?: string[];
  cwd?: string;
  worker?: boolean;
}

export interface Judged {
  status: 'allowed' | 'refused';
  blockers: Blocker[];
  /** The programs that the command would run. */
  programs: string[];
  /** Whether one of them would run git hooks. */
  runsHooks: boolean;
}

/** A seatbelt for a well-meaning agent, not a sandbox. It denies or stays silent, and never grants anything. */
export async function guard(
  repo: Repo,
  { command: source = '', paths = [], cwd = repo.cwd, worker = false }: Intent,
): Promise<Judged> {
  const variables = { HOME: repo.env.HOME, TMPDIR: repo.env.TMPDIR, CLAUDE_PROJECT_DIR: repo.env.CLAUDE_PROJECT_DIR };
  const calls = source ? readCalls(source, { cwd, variables, outputOf: (call) => placeAsked(repo, call) }) : [];
  const tool: Call = {
    program: '',
    args: [],
    env: {},
    cwd,
    writes: paths.map((path) => realPath(resolve(cwd, path))),
    input: '',
  };
  const cases = [...calls, ...(paths.length ? [tool] : [])].map((call): Case => {
    const git = readGitCall(call, (name) => gitConfig(repo, `alias.${name}`));
    return { ...call, repo, worker, source, git, ours: ourArguments(call), targets: writtenFiles(call) };
  });
  const judged = {
    programs: [...new Set(calls.map(({ program }) => program).filter(Boolean))],
    runsHooks: cases.some(({ git }) => git && runsHooks(git)),
  };
  for (const each of cases) {
    for (const { reason, find } of RULES) {
      const found = await find(each);
      if (found) return { status: 'refused', blockers: [{ reason, message: found[0], next: found[1] }], ...judged };
    }
  }
  return { status: 'allowed', blockers: [], ...judged };
}

function ourArguments({ program, args }: Call): string[] | undefined {
  const [name, command] = program.split('-');
  if (name !== 'turnkeeper' || args.includes('--help') || args.includes('-h')) return undefined;
  const words = [...(command ? [command] : []), ...args];
  const at = words.findIndex((word, index) => !word.startsWith('-') && words[index - 1] !== '-C');
  return at < 0 ? ['attention', ...words] : [words[at] as string, ...words.toSpliced(at, 1)];
}

function placeAsked({ commonDir, gitDir, cwd }: Repo, { program, args }: Call): string | undefined {
  if (program === 'which' || program === 'command') return args.at(-1);
  if (program !== 'git' || args[0] !== 'rev-parse') return undefined;
  if (args.includes('--git-path')) return `${commonDir}/${args.at(-1)}`;
  if (args.includes('--git-common-dir')) return commonDir;
  return args.some((arg) => arg.endsWith('-git-dir')) ? gitDir : args.includes('--show-toplevel') ? cwd : undefined;
}

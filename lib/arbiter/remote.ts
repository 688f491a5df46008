import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cli } from '../base/cli.ts';
import { quietly, writeAtomic } from '../base/files.ts';
import { EXIT, Refusal } from '../base/refusal.ts';
import { lines, oneLine } from '../base/text.ts';
import { SECOND, sleep } from '../base/time.ts';
import { parseRefList, type Swap } from '../git/refs.ts';
import { allGitConfig, gitConfig, type Repo, setGitConfig } from '../git/repo.ts';
import type { Place } from '../git/run.ts';
import { type GitResult, git, NO_HOOKS } from '../git/run.ts';
import { gitAsync, gitBriefly } from '../git/run-async.ts';
import { requireWritable } from '../git/writable.ts';
import { ARBITER } from '../trunk/arbiter.ts';

/** What the arbiter holds at one moment. */
export interface Listing {
  refs: Map<string, string>;
  defaultBranch: string | undefined;
}

export type SwapOutcome =
  { status: 'done' } | { status: 'lost'; found: string | undefined } | { status: 'refused'; why: string };

/** A lock in any namespace. */
export const LOCK_REF = /^refs\/[^/]+\/lock\//;

/** The arbiter's locks when it last answered. Without it, hooks start no sync. */
export const contactFile = (repo: Repo): string => join(repo.stateDir, 'arbiter-contact');

export function requireRemote(repo: Repo, remote: string): void {
  if (gitConfig(repo, `remote.${remote}.url`)) return;
  throw new Refusal({ reason: 'no-remote', message: `There is no remote named ${remote}.`, next: 'git remote -v' });
}

export function nameArbiter(repo: Repo, remote: string): void {
  setGitConfig(repo, ARBITER, remote);
  // A mirror fetches every ref over ours, and its prune would delete records that were not sent yet.
  if (gitConfig(repo, `remote.${remote}.fetch`) === '+refs/*:refs/*') {
    git(repo, ['config', '--add', `remote.${remote}.fetch`, '^refs/turnkeeper*']);
  }
  if (!existsSync(contactFile(repo))) writeAtomic(contactFile(repo), '');
}

export async function listArbiter(repo: Repo, remote: string): Promise<Listing> {
  const result = await reachBriefly(repo, ['ls-remote', '--symref', '--', remote]);
  if (result.code !== 0) throw unreachable(repo, remote, result);
  quietly(() =>
    writeAtomic(contactFile(repo), `v1\n${result.stdout.match(/^\S+\trefs\/[^/]+\/lock\/.*/gm)?.join('\n') ?? ''}`),
  );
  return {
    refs: parseRefList(result.stdout),
    defaultBranch: /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(result.stdout)?.[1],
  };
}

/** Fetches exactly these refspecs or object ids, and touches none of the user's refs. */
export async function fetchFromArbiter(repo: Repo, remote: string, refspecs: string[]): Promise<void> {
  if (refspecs.length === 0) return;
  const alone = [
    '--refmap=',
    '--no-tags',
    '--no-prune',
    '--no-write-fetch-head',
    '--no-recurse-submodules',
    '--no-auto-gc',
  ];
  for (let tries = 1; ; tries++) {
    const result = await reach(
      repo,
      ['fetch', '--progress', ...alone, '--stdin', '--', remote],
      `${refspecs.join('\n')}\n`,
    );
    if (result.code === 0) return;
    requireWritable(repo);
    // git checks every worktree's HEAD, and fails on one that another process is just making or removing.
    if (tries === 6 || !/[ /]worktrees\//.test(result.stderr)) throw unreachable(repo, remote, result);
    await sleep(40 * tries);
  }
}

/** Pushes each swap under its lease, and tells a lost race from a refusal by asking the arbiter what it holds. */
export async function pushSwaps(repo: Repo, remote: string, swaps: Swap[], atomic = false): Promise<SwapOutcome[]> {
  if (swaps.length === 0) return [];
  const leases = swaps.map(({ ref, from }) => `--force-with-lease=${ref}:${from ?? ''}`);
  const alone = [
    '--no-verify',
    '--no-follow-tags',
    '--no-signed',
    '--recurse-submodules=no',
    ...(atomic ? ['--atomic'] : []),
  ];
  const push = [
    '-c',
    `remote.${remote}.mirror=false`,
    'push',
    '--porcelain',
    '--progress',
    ...alone,
    ...leases,
    '--',
    remote,
  ];
  // One lock is a few hundred bytes, so it needs no watch on its progress, which takes long to load.
  const send = swaps.length === 1 && LOCK_REF.test(swaps[0]?.ref ?? '') ? reachBriefly : reach;
  // A second URL may be another way to the same repository, or a fork. Only looking afterwards tells.
  const pushUrl = [...allGitConfig(repo).keys()].some(
    (key) => key === `remote.${remote}.pushurl` || key.endsWith('.pushinsteadof'),
  );
  let outcomes: SwapOutcome[] = [];
  for (let tries = 0; tries < 3; tries++) {
    const result = await send(repo, [...push, ...swaps.map(({ ref, to }) => `${to ?? ''}:${ref}`)]);
    if (result.code === 0 && !pushUrl) return swaps.map(() => ({ status: 'done' }));
    // The connection may have died after the push landed.
    const { refs } = await listArbiter(repo, remote);
    const rows = new Map(lines(result.stdout).map((line) => [/:(\S+)\t/.exec(line)?.[1], line]));
    outcomes = swaps.map(({ ref, from, to }) => {
      const [found, row = ''] = [refs.get(ref), rows.get(ref)];
      const isTaken = /^[ +*=-]\t/.test(row);
      if (pushUrl && found === from && found !== to && (isTaken || /stale info/.test(row)))
        return { status: 'refused', why: 'its push URL leads to another repository than the one it is read from' };
      if (found === to || (isTaken && !(pushUrl && to))) return { status: 'done' };
      if (found !== from) return { status: 'lost', found };
      return { status: 'refused', why: oneLine(`${row.split('\t')[2] ?? ''} ${complaints(result)}`) };
    });
    // The ref moved and came back, or another push had it locked. Neither is the server's policy.
    const passing = /stale info|failed to (update ref|lock|delete)|cannot lock|incorrect old value|already exists/;
    if (!outcomes.some((outcome) => outcome.status === 'refused' && passing.test(outcome.why))) break;
  }
  return outcomes;
}

export const arbiterRefused = (remote: string, what: string, why: string): Refusal =>
  new Refusal({ reason: 'arbiter-refused', message: `The arbiter ${remote} refused ${what}: ${why}`, found: why });

function unreachable(repo: Repo, remote: string, result: GitResult): Refusal {
  const isThere = !!gitConfig(repo, `remote.${remote}.url`);
  const gone = `There is no remote of that name. If it was renamed, run ${cli('init --arbiter NEW-NAME')}`;
  const [source, problem] = [`the arbiter ${remote}`, isThere ? complaints(result) : gone];
  const message = `Cannot reach ${source}: ${problem}`;
  return new Refusal(
    {
      reason: 'arbiter-unreachable',
      message,
      source,
      problem,
      next: isThere ? `git ls-remote ${remote}` : 'git remote -v',
    },
    EXIT.unknown,
  );
}

const complaints = ({ stderr }: GitResult): string =>
  oneLine(
    stderr
      .split(/[\r\n]/)
      .filter(
        (line) => !/^(remote: )?(\w+ (objects|deltas):|Delta compression|Total \d|error: failed to push)/.test(line),
      )
      .join(' '),
  );

const PATIENCE = 30 * SECOND;

const reach = (repo: Repo, args: string[], input?: string): Promise<GitResult> =>
  gitAsync(forNetwork(repo), [...NO_HOOKS, ...args], { input, patience: PATIENCE });

const reachBriefly = (repo: Repo, args: string[]): Promise<GitResult> =>
  gitBriefly(forNetwork(repo), [...NO_HOOKS, ...args], PATIENCE);

function forNetwork(repo: Repo): Place {
  const env = { ...repo.env, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
  // A remote given as a relative path is relative to the main checkout.
  const cwd = basename(repo.commonDir) === '.git' ? dirname(repo.commonDir) : repo.cwd;
  return { cwd, env };
}

import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { readAttempt } from '../attempts/attempts.ts';
import { dueFile, endJob, hookedFile, type Job, startJob } from '../attempts/jobs.ts';
import { takeWriter } from '../attempts/writer.ts';
import { NO_SESSION } from '../base/caller.ts';
import { cli } from '../base/cli.ts';
import { quietly, removeFile, writeAtomic } from '../base/files.ts';
import { type Item, parseItem } from '../base/items.ts';
import { markProcess } from '../base/processes.ts';
import { EXIT, messageOf, Refusal, usageError } from '../base/refusal.ts';
import { joined } from '../base/text.ts';
import { MINUTE, now, SECOND } from '../base/time.ts';
import { openCheckout, type Repo } from '../git/repo.ts';
import { readTrunk } from '../trunk/trunk.ts';
import { describeInheritance, itemText } from '../work/brief.ts';
import { type Claimed, claim } from '../work/claim.ts';
import { publishOutboxes } from '../work/outboxes.ts';
import { release } from '../work/release.ts';
import { brief } from './briefings.ts';
import { claimNext } from './next.ts';
import { type Outcome, settle } from './outcome.ts';
import { describeRescued } from './rescue.ts';
import { type Supervision, supervise } from './supervise.ts';

export interface RunOptions {
  /** The agent's command. `{brief}` in a word becomes the brief, and `{brief-file}` its path. */
  command: string[];
  /** In milliseconds. */
  deadline?: number;
  /** A shell command that prints a `{verdict, findings}` object. */
  review?: string;
  /** Given to the agent in place of the item's text. */
  task?: string;
  /** The file descriptor for the agent's output. */
  output?: number;
}

export interface Ran extends Outcome {
  status: Outcome['outcome'];
  item: string;
  attempt: string;
  branch: string;
  checkout: string;
  exitCode?: number;
  signal?: string;
  hooksFired: boolean;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LONGEST_TIMER = 2 ** 31 - 1;

/** Claims an item, or the first ready one, runs an agent on it as a worker, and records one outcome. */
export async function run(repo: Repo, item: Item | 'next', options: RunOptions): Promise<Ran> {
  if (options.command.length === 0) throw usageError("The agent's command is missing. Put it after --.");
  let received: NodeJS.Signals | undefined;
  const listener = (signal: NodeJS.Signals) => (received = signal);
  // From the claim to the recorded outcome, a signal is passed on and does not end this process.
  for (const signal of SIGNALS) process.on(signal, listener);
  try {
    const claimed = item === 'next' ? await claimNext(repo) : await claim(repo, item, { worktree: true });
    const checkout = openCheckout(repo, claimed.checkout);
    const leave = takeWriter(checkout.gitDir);
    if (leave) return await runClaimed(checkout, claimed, options, () => received).finally(leave);
    await release(checkout, parseItem(claimed.item));
    throw new Refusal(
      { reason: 'in-use', message: `Another process is at work in ${claimed.checkout}.`, next: cli('status') },
      EXIT.held,
    );
  } finally {
    for (const signal of SIGNALS) process.off(signal, listener);
  }
}

async function runClaimed(
  checkout: Repo,
  claimed: Claimed,
  options: RunOptions,
  interrupt: Supervision['interrupt'],
): Promise<Ran> {
  const { attempt: attemptId, branch } = claimed;
  const { deadline: allowed = Number.POSITIVE_INFINITY, review, output = 1 } = options;
  const item = parseItem(claimed.item);
  const deadline = options.deadline === undefined ? undefined : new Date(Date.now() + allowed).toISOString();
  const job: Job = {
    v: 1,
    attempt: attemptId,
    item: item.id,
    command: options.command,
    runner: markProcess(),
    startedAt: now(),
    deadline,
    state: 'running',
  };
  startJob(checkout, job);
  removeFile(hookedFile(checkout));

  const briefFile = join(checkout.gitDir, 'turnkeeper-brief.md');
  const text = brief(
    item,
    options.task ?? itemText(checkout, item, readTrunk(checkout).tip ?? 'HEAD'),
    joined([describeInheritance(claimed), describeRescued(checkout, item)], '\n\n'),
    deadline,
  );
  writeAtomic(briefFile, text);
  const env = {
    ...checkout.env,
    ...NO_SESSION,
    GIT_OPTIONAL_LOCKS: undefined,
    PATH: `${join(checkout.stateDir, 'bin')}:${checkout.env.PATH}`,
    PWD: checkout.cwd,
    TURNKEEPER_ROLE: 'worker',
    TURNKEEPER_ITEM: item.id,
    TURNKEEPER_JOB: attemptId,
    TURNKEEPER_BRIEF_FILE: briefFile,
  };
  const start = async (command: string[], stdout: number) => {
    const input = openSync(briefFile, 'r');
    const grace = Math.min(10 * SECOND, Math.max(2 * SECOND, allowed / 10));
    return supervise(checkout, {
      command,
      env,
      stdio: [input, stdout, 2],
      deadline: Date.now() + allowed,
      grace,
      interrupt,
    }).finally(() => closeSync(input));
  };
  const warning = Math.min(
    allowed - Math.min(10 * MINUTE, Math.max(allowed / 4, Math.min(allowed / 2, MINUTE))),
    LONGEST_TIMER,
  );
  const timer = setTimeout(() => quietly(() => deadline && writeAtomic(dueFile(checkout, attemptId), '')), warning);
  const command = options.command.map((word) =>
    word.replace(/\{brief(-file)?\}/g, (_, file) => (file ? briefFile : text)),
  );
  const ending = await start(command, output).finally(() => clearTimeout(timer));
  const { exitCode, signal } = ending;

  try {
    const { stuck } = await publishOutboxes(checkout);
    const outcome = await settle({
      checkout,
      item,
      attemptId,
      ending,
      review: review === undefined ? undefined : (log) => start(['sh', '-c', review], log),
    });
    endJob(checkout, job, { outcome: outcome.outcome, exitCode, signal });
    const message = outcome.message ?? stuck.find(({ source }) => source.startsWith(checkout.cwd))?.problem;
    const hooksFired = existsSync(hookedFile(checkout));
    return {
      status: outcome.outcome,
      ...outcome,
      message,
      item: item.id,
      attempt: attemptId,
      branch,
      checkout: checkout.cwd,
      exitCode,
      signal,
      hooksFired,
    };
  } catch (error) {
    // The job stays on record as running, so that `attention` shows it until someone settles it.
    const kept = readAttempt(checkout, attemptId)?.state === 'active' ? ' The work and the lock are kept.' : '';
    const message = `The run of ${item.id} could not be brought to an end.${kept}`;
    const cause = error instanceof Refusal ? error.blockers : [{ reason: 'failed', message: messageOf(error) }];
    throw new Refusal([
      ...cause,
      {
        reason: 'run-unsettled',
        message,
        next: cli(`requeue ${item.id} --attempt ${attemptId}`),
        branch,
        exitCode,
        signal,
      },
    ]);
  }
}

import { addWriterGroup, noteLeftRunning } from '../attempts/writer.ts';
import { quietly, readText } from '../base/files.ts';
import { isGroupAlive, listProcesses, markProcess, type ProcessMark } from '../base/processes.ts';
import { SECOND, sleep } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { shell } from '../work/shell.ts';

export interface Supervision {
  command: string[];
  env: NodeJS.ProcessEnv & { TURNKEEPER_JOB: string };
  stdio: [number | 'ignore', number, number];
  /** When to stop it, in milliseconds since the epoch. */
  deadline: number;
  /** How long it gets between SIGTERM and SIGKILL. */
  grace: number;
  /** The signal that the runner itself has received, once it has. */
  interrupt(): NodeJS.Signals | undefined;
}

export interface Ending {
  exitCode?: number;
  signal?: string;
  stoppedBy?: 'deadline' | 'interrupt';
  /** Processes that outlived SIGKILL. Only when there are none is the checkout known to be quiet. */
  survivors: number[];
}

/** Runs a command in a process group of its own. If it has to be stopped, all that it started is stopped with it. */
export async function supervise(
  checkout: Repo,
  { command, env, stdio, deadline, grace, interrupt }: Supervision,
): Promise<Ending> {
  const $ = await shell({ cwd: checkout.cwd, env, stdio, detached: true });
  const child = $`exec ${command}`.run();
  const ending: Ending = { survivors: [] };
  let exited = false;
  const exit = child.then(({ exitCode, signal }) => {
    exited = true;
    Object.assign(ending, { exitCode: exitCode ?? undefined, signal: signal ?? undefined });
  });
  while (!child.pid && !exited) await sleep(1);
  const leader = markProcess(child.pid ?? 0);
  const leave = child.pid ? addWriterGroup(checkout.gitDir, child.pid) : undefined;
  // These timers are what keeps the runner alive until there is an outcome, so none is ever unreferenced.
  while (!exited && !interrupt() && Date.now() < deadline) await Promise.race([exit, sleep(100)]);
  if (!exited) {
    const signal = interrupt();
    ending.stoppedBy = signal ? 'interrupt' : 'deadline';
    const family = familyOf(leader, env.TURNKEEPER_JOB);
    await signalUntilGone(family, signal ?? 'SIGTERM', grace, false);
    ending.survivors = await signalUntilGone(family, 'SIGKILL', 5 * SECOND, true);
    if (ending.survivors.length) child.child?.unref();
    else await exit;
  }
  if (leave && isGroupAlive(leader)) quietly(() => noteLeftRunning(checkout.gitDir, leader.pid));
  if (ending.survivors.length === 0) leave?.();
  return ending;
}

/** Lists the group, its descendants in other groups, and on Linux whatever else inherited the job's mark. */
function familyOf(leader: ProcessMark, job: string): () => number[] {
  const known = new Map([[leader.pid, leader.started]]);
  const isMarked = (pid: number) =>
    !!quietly(() => readText(`/proc/${pid}/environ`))
      ?.split('\0')
      .includes(`TURNKEEPER_JOB=${job}`);
  return () => {
    const all = listProcesses();
    const members = new Set(
      all.filter(({ pid, group, started }) => group === leader.pid || known.get(pid) === started || isMarked(pid)),
    );
    for (const member of members) for (const other of all) if (other.parent === member.pid) members.add(other);
    for (const { pid, started } of members) known.set(pid, started);
    return [...members].map(({ pid }) => pid);
  };
}

async function signalUntilGone(
  family: () => number[],
  signal: NodeJS.Signals,
  patience: number,
  repeat: boolean,
): Promise<number[]> {
  const signalled = new Set<number>();
  for (const end = Date.now() + patience; ; await sleep(25)) {
    const left = family();
    for (const pid of left.filter((each) => repeat || !signalled.has(each))) {
      signalled.add(pid);
      quietly(() => process.kill(pid, signal));
    }
    if (left.length === 0 || Date.now() > end) return left;
  }
}

import { existsSync, readdirSync } from 'node:fs';
import { quietly, readText } from './files.ts';
import { lines } from './text.ts';

/** Loaded on use, since most tool calls are judged without starting anything. */
export const childProcess = (): typeof import('node:child_process') => require('node:child_process');

/** A pid with its start time, so that a reused pid is not mistaken for the process that had it. */
export interface ProcessMark {
  pid: number;
  started: string;
}

export interface Process extends ProcessMark {
  parent: number;
  group: number;
}

export const markProcess = (pid = process.pid): ProcessMark => ({ pid, started: listProcesses(pid)[0]?.started ?? '' });

export const isAlive = ({ pid, started }: ProcessMark): boolean => listProcesses(pid)[0]?.started === started;

/** Whether anything is left of the group that this process led. A pid is not reused while its group lives. */
export function isGroupAlive({ pid, started }: ProcessMark): boolean {
  const [leader] = listProcesses(pid);
  return leader ? leader.started === started : listProcesses().some(({ group }) => group === pid);
}

/** Every running process, or the one with this pid. Zombies are left out. */
export function listProcesses(only?: number): Process[] {
  if (existsSync('/proc/self/stat')) {
    return (only === undefined ? readdirSync('/proc').map(Number).filter(Boolean) : [only]).flatMap((pid) => {
      const stat = quietly(() => readText(`/proc/${pid}/stat`));
      const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (!fields || fields[0] === 'Z') return [];
      return { pid, parent: Number(fields[1]), group: Number(fields[2]), started: fields[19] ?? '' };
    });
  }
  const args = ['-o', 'state=,pid=,ppid=,pgid=,lstart=', ...(only === undefined ? ['-A'] : ['-p', String(only)])];
  const { stdout } = childProcess().spawnSync('ps', args, {
    encoding: 'utf8',
    env: { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' },
  });
  return lines(stdout).flatMap((line) => {
    const [state = '', pid, parent, group, ...time] = line.trim().split(/\s+/);
    if (state.startsWith('Z')) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: time.join('').replaceAll(':', ''),
    };
  });
}

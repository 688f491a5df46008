import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { quietly, readText } from './files.ts';

/** A pid with its start time, so that a reused pid is not mistaken for the process that had it. */
export interface ProcessMark {
  pid: number;
  started: string;
}

export const markProcess = (pid = process.pid): ProcessMark => ({ pid, started: startTime(pid) ?? '' });

export const isAlive = ({ pid, started }: ProcessMark): boolean => startTime(pid) === started;

/** Undefined for a process that is gone or a zombie. */
function startTime(pid: number): string | undefined {
  if (existsSync('/proc/self/stat')) {
    const stat = quietly(() => readText(`/proc/${pid}/stat`));
    const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields?.[0] === 'Z' ? undefined : fields?.[19];
  }
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  const { stdout } = spawnSync('ps', ['-o', 'state=,lstart=', '-p', String(pid)], { encoding: 'utf8', env });
  return /^\s*[^Z\s]\S*(.+)/.exec(stdout)?.[1]?.replace(/\W/g, '');
}

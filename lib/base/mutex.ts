import { mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, quietly, removeFile } from './files.ts';
import { randomId } from './ids.ts';
import { isAlive, isGroupAlive, markProcess, type ProcessMark } from './processes.ts';
import { EXIT, errorCode, Refusal } from './refusal.ts';
import { MINUTE, sleep } from './time.ts';

// A mutex is a folder with one file, named for its holder. Renaming a folder onto it works only while it is
// empty, and a dead holder's file is removed by name, so two processes that take over cannot both win.

export const mutexHolder = (path: string): ProcessMark | undefined => listFolder(path).filter(isHeld).map(holderOf)[0];

/** Takes the mutex and returns the way to let it go, or undefined while a live process has it. */
export function tryMutex(path: string): (() => void) | undefined {
  for (const name of listFolder(path)) if (!isHeld(name)) removeFile(join(path, name));
  const { pid, started } = markProcess();
  const name = `v1.${pid}.${started}.${randomId(6)}`;
  const draft = `${path}.${name}.tmp`;
  try {
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(draft, name), '');
    renameSync(draft, path);
    return () => void (removeFile(join(path, name)) && quietly(() => rmdirSync(path)));
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (errorCode(error) === 'ENOTEMPTY' || errorCode(error) === 'EEXIST') return undefined;
    throw error;
  }
}

/** Makes a process group a holder too, so that the mutex stays taken if only the group survives. */
export function shareMutex(path: string, leader: number): () => void {
  const { pid, started } = markProcess(leader);
  const file = join(path, `v1.${pid}.${started}.group`);
  writeFileSync(file, '');
  return () => void removeFile(file);
}

export async function withMutex<T>(path: string, action: () => T | Promise<T>): Promise<T> {
  for (const end = Date.now() + 2 * MINUTE; Date.now() < end; await sleep(10 + Math.random() * 30)) {
    const release = tryMutex(path);
    if (!release) continue;
    try {
      return await action();
    } finally {
      release();
    }
  }
  const message = `Process ${mutexHolder(path)?.pid} has held ${path} for two minutes. Try again when it ends.`;
  throw new Refusal({ reason: 'in-use', message }, EXIT.held);
}

const isHeld = (name: string): boolean => (name.endsWith('.group') ? isGroupAlive : isAlive)(holderOf(name));

function holderOf(name: string): ProcessMark {
  const [, pid, started = ''] = name.split('.');
  return { pid: Number(pid), started };
}

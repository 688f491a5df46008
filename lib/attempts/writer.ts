import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from '../base/cli.ts';
import { mutexHolder, shareMutex, tryMutex } from '../base/mutex.ts';
import type { Blocker } from '../base/refusal.ts';
import type { Repo } from '../git/repo.ts';

const sentinel = (gitDir: string) => join(gitDir, 'turnkeeper-writer');

const leftBehind = (gitDir: string) => join(gitDir, 'turnkeeper-left-running');

/** Says so when another live process has this checkout for writing. A dead one or a reused pid does not count. */
export function writerBlocker(
  { gitDir, root }: Pick<Repo, 'gitDir' | 'root'>,
  { toRemove = false } = {},
): Blocker | undefined {
  const pid = (mutexHolder(sentinel(gitDir)) ?? (toRemove ? mutexHolder(leftBehind(gitDir)) : undefined))?.pid;
  if (!pid) return undefined;
  const message = `Process ${pid}, or its group, is still at work in ${root}. Let it end, or stop it.`;
  return { reason: 'in-use', message, next: cli('status'), pid };
}

/** Takes the checkout for writing and returns the way to let it go, or undefined if it has a live writer. */
export const takeWriter = (gitDir: string): (() => void) | undefined => tryMutex(sentinel(gitDir));

/** Counts an agent's process group as the writer too, in case it outlives its runner. */
export const addWriterGroup = (gitDir: string, leader: number): (() => void) => shareMutex(sentinel(gitDir), leader);

/** What an agent left running, such as a server, keeps the checkout from being removed, and not from the next agent. */
export function noteLeftRunning(gitDir: string, leader: number): void {
  mkdirSync(leftBehind(gitDir), { recursive: true });
  shareMutex(leftBehind(gitDir), leader);
}

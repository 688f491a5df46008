import { closeSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Options } from 'zx';
import { plain, shellQuote } from '../base/text.ts';

/** zx, set to run a command's words as they are, through any POSIX shell. Loading it costs more than Node's own start. */
export async function shell(options: Partial<Options>) {
  const { $ } = await import('zx');
  return $({ shell: '/bin/sh', prefix: '', quote: shellQuote, nothrow: true, ...options });
}

/** Opens a file for a child's output. A pipe would keep us waiting for whatever the child leaves running. */
export function openLog(path: string): number {
  mkdirSync(dirname(path), { recursive: true });
  return openSync(path, 'w+');
}

/** Closes a log and gives its end. */
export function closeLog(descriptor: number, bytes: number): string {
  const { size } = fstatSync(descriptor);
  const end = Buffer.alloc(Math.min(size, bytes));
  readSync(descriptor, end, 0, end.length, size - end.length);
  closeSync(descriptor);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes mean nothing in a record
  return plain(end.toString().replace(/\u001b\[[\d;]*m/g, '')).trim();
}

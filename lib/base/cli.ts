import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from './text.ts';

/** Whether a shell finds `turnkeeper` by name. npm puts its own folders on PATH only while it runs something. */
export const isOnPath = (env = process.env): boolean =>
  (env.PATH ?? '').split(':').some((dir) => !dir.includes('node_modules') && existsSync(join(dir, 'turnkeeper')));

let program: string | undefined;

/** A command line that works where this one ran, for messages that name the next step. */
export function cli(args: string): string {
  if (!program) {
    const installed = join(__dirname, '../bin/turnkeeper');
    const path = existsSync(installed) ? installed : join(__dirname, 'turnkeeper.cjs');
    program = isOnPath() ? 'turnkeeper' : shellQuote(path);
  }
  return `${program} ${args}`;
}

import { existsSync, fstatSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from './text.ts';

/** Whether a shell finds `turnkeeper` by name. npm puts its own folders on PATH only while it runs something. */
export const isOnPath = (passOver = /node_modules/): boolean =>
  (process.env.PATH ?? '').split(':').some((dir) => !passOver.test(dir) && existsSync(join(dir, 'turnkeeper')));

let program: string | undefined;

/** A command line that works where this one ran, for messages that name the next step. */
export function cli(args: string): string {
  if (!program) {
    const installed = join(__dirname, '../bin/turnkeeper');
    const path = existsSync(installed) ? installed : join(__dirname, 'turnkeeper.cjs');
    // An agent's login shell may lose a folder that was only added for this terminal or this run.
    const byName = fstatSync(1).isCharacterDevice() ? isOnPath() : isOnPath(/node_modules|turnkeeper\/bin\/?$/);
    program = byName ? 'turnkeeper' : shellQuote(path);
  }
  return `${program} ${args}`;
}

export const askCommand = (): string =>
  cli("ask KEY --title '…' --choice '…' --why-now '…' --cost-of-waiting '…' --option '…' --option '…' --recommend '…'");

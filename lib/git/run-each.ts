import { randomId } from '../base/ids.ts';
import { childProcess } from '../base/processes.ts';
import { shellQuote } from '../base/text.ts';
import type { GitResult } from './run.ts';

/** Runs the same commands in many folders through one shell, which starts a process far faster than Node does. */
export function gitInEach(env: NodeJS.ProcessEnv, folders: string[], commands: string[][]): Promise<GitResult[][]> {
  const mark = randomId(24);
  const calls = commands.map(
    (args) => `git -C "$folder" ${args.map(shellQuote).join(' ')}; printf %s ${mark}$?${mark}; printf ${mark} >&2`,
  );
  const args = ['-c', `for folder; do ${calls.join('; ')}; done`, 'sh', ...folders];
  return new Promise((settle) => {
    childProcess().execFile(
      '/bin/sh',
      args,
      { cwd: '/', env, maxBuffer: Number.POSITIVE_INFINITY },
      (error, out, complaints) => {
        const [outputs, errors] = [out.split(mark).values(), complaints.split(mark).values()];
        const next = (): GitResult => ({
          stdout: outputs.next().value ?? '',
          code: Number(outputs.next().value || 128),
          stderr: errors.next().value ?? error?.message ?? '',
        });
        settle(folders.map(() => commands.map(next)));
      },
    );
  });
}

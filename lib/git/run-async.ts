import { childProcess } from '../base/processes.ts';
import type { GitResult, Place } from './run.ts';

/** Runs a git command that prints at once or not at all. It never throws for a failure. */
export const gitBriefly = (place: Place, args: string[], timeout: number): Promise<GitResult> =>
  new Promise((settle) => {
    childProcess().execFile(
      'git',
      args,
      { ...place, timeout, maxBuffer: Number.POSITIVE_INFINITY },
      (error, stdout, stderr) => settle({ code: error ? 128 : 0, stdout, stderr: stderr || (error ? STOPPED : '') }),
    );
  });

const STOPPED = 'git was stopped before it answered';

export interface AsyncGitOptions {
  input?: string;
  /** Milliseconds of silence after which git is stopped. */
  patience?: number;
}

/** Runs a transfer, which may take any time as long as it reports progress. It never throws for a failure. */
export async function gitAsync(place: Place, args: string[], options: AsyncGitOptions = {}): Promise<GitResult> {
  const { simpleGit } = await import('simple-git');
  const result = { code: 128, stdout: '', stderr: '' };
  try {
    await simpleGit({
      baseDir: place.cwd,
      input: () => options.input,
      ...(options.patience && { timeout: { block: options.patience } }),
      // Waiting for the exit event starts a timer that would hold the process for 50 ms.
      completion: { onClose: true, onExit: false },
      // The environment is the user's own and the arguments are ours, so there is nothing to filter.
      allowEnvironment: Object.keys(place.env),
      allowConfig: ['*'],
      unsafe: new Proxy({}, { get: (_, name) => name !== 'recommended' }),
      errors(_, { exitCode, stdOut, stdErr }) {
        result.code = exitCode === null || exitCode < 0 ? 128 : exitCode;
        result.stdout = Buffer.concat(stdOut).toString();
        result.stderr = Buffer.concat(stdErr).toString();
        if (exitCode === null) result.stderr ||= STOPPED;
        return undefined;
      },
    })
      .env(place.env)
      // simple-git waits 50 ms after a command that printed nothing, unless it has seen a data event.
      .outputHandler((_, stdout) => stdout.once('end', () => stdout.emit('data', Buffer.alloc(0))))
      .raw(args);
  } catch (error) {
    result.stderr ||= String(error);
  }
  return result;
}

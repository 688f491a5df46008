import { childProcess } from '../base/processes.ts';
import { errorCode } from '../base/refusal.ts';

/** Where git runs. A `Repo` is one. */
export interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  /** git is stopped, and has failed, once it has printed this many bytes. */
  most?: number;
}

export interface GitResult<Output = string> {
  code: number;
  stdout: Output;
  stderr: string;
}

/** Put before a command so that it starts no hook, ours or the user's. */
export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

/** Put before a command that prints or writes commit messages, whatever encoding the user has set for those. */
export const IN_UTF8 = ['-c', 'i18n.logOutputEncoding=UTF-8', '-c', 'i18n.commitEncoding=UTF-8'];

export class GitError extends Error {
  override readonly name = 'GitError';
  constructor(args: string[], { code, stderr }: GitResult<unknown>) {
    const verb = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
    super(`git ${verb} failed: ${stderr.trim() || `exit ${code}`}`);
  }
}

/** Runs git and gives its output without the final newline. Any failure throws. */
export function git(place: Place, args: string[], options?: GitOptions): string {
  return gitBytes(place, args, options).toString().replace(/\n$/, '');
}

export function gitBytes(place: Place, args: string[], options?: GitOptions): Buffer {
  const result = spawnGit(place, args, options);
  if (result.code !== 0) throw new GitError(args, result);
  return result.stdout;
}

/** For commands whose exit 1 means "no": gives undefined then, and throws on any other failure. */
export function gitOrNo(place: Place, args: string[], options?: GitOptions): string | undefined {
  const result = tryGit(place, args, options);
  if (result.code > 1) throw new GitError(args, result);
  return result.code === 0 ? result.stdout.replace(/\n$/, '') : undefined;
}

export function tryGit(place: Place, args: string[], options?: GitOptions): GitResult {
  const result = spawnGit(place, args, options);
  return { ...result, stdout: result.stdout.toString() };
}

/** Splits the output of a `-z` command. */
export const nulSeparated = (output: string): string[] => output.split('\0').filter(Boolean);

export function spawnGit(place: Place, args: string[], { input, env, most }: GitOptions = {}): GitResult<Buffer> {
  const { status, signal, stdout, stderr, error } = childProcess().spawnSync('git', args, {
    cwd: place.cwd,
    env: env ? { ...place.env, ...env } : place.env,
    input,
    maxBuffer: most ?? Number.POSITIVE_INFINITY,
  });
  const problem = stderr?.toString() || error?.message || (signal ? `killed by ${signal}` : '');
  return {
    code: errorCode(error) === 'ENOBUFS' ? 128 : (status ?? 128),
    stdout: stdout ?? Buffer.alloc(0),
    stderr: problem,
  };
}

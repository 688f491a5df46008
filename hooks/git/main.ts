import { readLimited, writeAll } from '../../lib/base/files.ts';
import { LIMITS } from '../../lib/base/limits.ts';
import { describeBlocker } from '../../lib/base/refusal.ts';
import { joined, plain } from '../../lib/base/text.ts';
import { openRepo } from '../../lib/git/repo.ts';
import { PROBE_ANSWER, REFUSED } from '../../lib/install/hook-line.ts';
import { crashNotice } from '../crash.ts';
import type { GitHook } from '../event.ts';

const rewire = async (): Promise<GitHook> => (await import('./post-checkout.ts')).postCheckout;

const HOOKS: Record<string, () => Promise<GitHook>> = {
  'pre-commit': async () => (await import('./pre-commit.ts')).preCommit,
  'pre-push': async () => (await import('./pre-push.ts')).prePush,
  'post-merge': async () => (await import('./post-merge.ts')).postMerge,
  'post-checkout': rewire,
  rewire,
};

/** Runs one git hook. Only a refusal stops git. A fault of ours never does. */
export async function main([name = '', ...args]: string[]): Promise<void> {
  const say = (text: string | undefined) => text && writeAll(2, `${plain(text)}\n`);
  if (process.env.TURNKEEPER_PROBE) {
    // Refusing keeps the rest of the hook, which is the user's, from running.
    say(PROBE_ANSWER);
    process.exitCode = REFUSED;
    return;
  }
  try {
    const repo = openRepo('.', { inherit: name === 'pre-commit' });
    const input = () => readLimited(0, LIMITS.payload, 'The list of refs');
    const { blockers = [], notice } = (await (await HOOKS[name]?.())?.(repo, { args, input })) ?? {};
    say(joined([...blockers.map((blocker) => `turnkeeper (${blocker.reason}): ${describeBlocker(blocker)}`), notice]));
    if (blockers.length) process.exitCode = REFUSED;
  } catch (error) {
    say(crashNotice(error));
  }
}

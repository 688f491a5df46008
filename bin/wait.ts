import { EXIT, usageError } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { describeDuration, parseDuration } from '../lib/base/time.ts';
import { endWait, wait } from '../lib/work/ask.ts';
import { command, unsentNote } from './support/command.ts';

export default command({
  help: `Record that something outside is awaited, or sleep until a decision is answered.

Usage: turnkeeper wait KEY --for TEXT [--next-check 60m]
       turnkeeper wait KEY --clear
       turnkeeper wait --on KEY [--timeout 30m]

A wait never blocks a turn. Past its next check it shows as overdue.
--on prints the answer. It exits 1 on a timeout or a withdrawal.

Example: turnkeeper wait ci --for 'The nightly build of the release branch' --next-check 2h`,
  flags: { for: 'text', 'next-check': 'text', clear: 'switch', on: 'text', timeout: 'text' },
  most: 1,
  async run(call) {
    const { flags } = call;
    if ([flags.on, flags.clear, flags.for].filter((given) => given !== undefined).length > 1)
      throw usageError('Give one of --for, --clear and --on.');
    if (flags.on !== undefined) {
      const timeout = flags.timeout === undefined ? undefined : parseDuration(flags.timeout, '--timeout');
      const result = await (await import('../lib/work/await-answer.ts')).awaitDecision(call.repo, flags.on, timeout);
      return {
        result,
        text: result.answer ?? `${result.id} was withdrawn.`,
        code: result.answer ? EXIT.done : EXIT.refused,
      };
    }
    const key = call.need(0, 'KEY');
    if (flags.clear) {
      const result = await endWait(call.repo, key);
      return { result, text: joined([`Cleared ${key}.`, unsentNote(result.unsent)]) };
    }
    const nextCheck = parseDuration(flags['next-check'] ?? '60m', '--next-check');
    const result = await wait(call.repo, key, flags.for ?? '', nextCheck);
    const text = `Recorded ${key}. Say this in your reply:\nWaiting for: ${result.title}\nThe next check is in ${describeDuration(nextCheck)}.`;
    return { result, text: joined([unsentNote(result.unsent), text]) };
  },
});

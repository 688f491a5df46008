import { parseItem } from '../lib/base/items.ts';
import { LIMITS } from '../lib/base/limits.ts';
import { EXIT, usageError } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { parseDuration } from '../lib/base/time.ts';
import { run } from '../lib/runner/run.ts';
import { command, leftOutNote } from './support/command.ts';
import { readInput } from './support/input.ts';

export default command({
  help: `Run an agent on an item, as a worker in its own worktree, and record one outcome.

Usage: turnkeeper run ITEM|--next [--deadline 90m] [--review CMD] [--brief-file F] -- AGENT COMMAND...

  --next          take the first ready item
  --deadline D    tell the agent to hand off before then, and stop it then
  --review CMD    must print {"verdict":"approve","findings":[]} before the work is submitted
  --brief-file F  give the agent this in place of the item's text

The brief comes on standard input, and in place of {brief} or {brief-file} in the command.
It exits 0 if the agent finished, handed off, asked or waits, and 1 otherwise.

Example: turnkeeper run export-csv --deadline 90m -- claude -p --permission-mode acceptEdits --allowedTools=Bash`,
  flags: { next: 'switch', deadline: 'text', review: 'text', 'brief-file': 'text' },
  most: Number.POSITIVE_INFINITY,
  async run(call) {
    const { flags, rest } = call;
    const [name, extra] = call.args.slice(0, call.args.length - rest.length);
    if (extra !== undefined || !name === !flags.next)
      throw usageError("Give ITEM or --next, then -- and the agent's command.");
    const result = await run(call.repo, name ? parseItem(name) : 'next', {
      command: rest,
      deadline: flags.deadline === undefined ? undefined : parseDuration(flags.deadline, '--deadline'),
      review: flags.review,
      task: flags['brief-file'] && readInput(call.directory, flags['brief-file'], LIMITS.document),
      // Standard output is for our JSON alone.
      output: flags.json ? 2 : 1,
    });
    const text = joined([
      `${result.item}: ${result.outcome}. Its work is on ${result.branch}.`,
      result.message,
      result.decision && `It waits for the decision ${result.decision}.`,
      result.rescued && `What it left halfway, or off that branch, is on ${result.rescued}.`,
      leftOutNote(result.leftOut),
      !result.hooksFired &&
        'No hook fired during this run, so nothing held the agent to account. Check that its harness is wired and trusted.',
    ]);
    return {
      result,
      text,
      code: ['completed', 'handed-off', 'asked', 'waiting', 'released', 'cancelled'].includes(result.outcome)
        ? EXIT.done
        : EXIT.refused,
    };
  },
});

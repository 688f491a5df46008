import { LIMITS } from '../lib/base/limits.ts';
import { usageError } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { answer } from '../lib/work/answer.ts';
import type { Answered } from '../lib/work/reply.ts';
import { command, isTerminal, unsentNote } from './support/command.ts';
import { readInput } from './support/input.ts';

export default command({
  help: `Answer a decision, or an item's question. With no arguments, walk through them all.

Usage: turnkeeper answer KEY|ITEM (TEXT | --option N | --file F | --withdraw | --apply)

  --withdraw        close it with no answer; the only form that a worker may use
  --apply           take the answers typed into the item's sidecar
  --cancel          also cancel the item; --keep says that an answer does not mean this
  --routed-to ITEM  carry the answer into the item that will act on it

Example: turnkeeper answer db --option 1`,
  flags: {
    option: 'text',
    file: 'text',
    withdraw: 'switch',
    apply: 'switch',
    cancel: 'switch',
    keep: 'switch',
    'routed-to': 'text',
  },
  most: 2,
  async run(call) {
    const { flags, args, directory } = call;
    if (args.length === 0 && !flags.json && isTerminal('stdin') && isTerminal('stdout'))
      return (await import('./support/walk-through.ts')).walkThrough(call.repo, describe);
    const target = call.need(0, 'KEY');
    if (flags.file !== undefined && args[1] !== undefined) throw usageError('Give TEXT or --file, not both.');
    const text = flags.file === undefined ? args[1] : readInput(directory, flags.file, LIMITS.record);
    const option = flags.option === undefined ? undefined : Number(flags.option);
    const result = await answer(call.repo, target, { ...flags, text, option, routedTo: flags['routed-to'] });
    return { result, text: describe(result) };
  },
});

function describe(result: Answered): string {
  const done = {
    answered: `Answered ${result.id}: ${result.answer}`,
    withdrawn: `Withdrew ${result.id}.`,
    cancelled: `Cancelled ${result.id}.`,
  }[result.status];
  const notes = [
    result.where === 'branch' &&
      'The trunk cannot be written, so this is a commit on the current branch. Merge it as usual.',
    result.overruledBy && `Another machine answered first, and that answer stands: ${result.overruledBy}`,
  ];
  return joined([done, ...notes, unsentNote(result.unsent)]);
}

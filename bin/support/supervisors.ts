import { recordVisible } from '../../lib/attention/deliver.ts';
import { briefLine, describeUnreadable } from '../../lib/attention/describe.ts';
import { readIdleness } from '../../lib/attention/survey.ts';
import { LIMITS } from '../../lib/base/limits.ts';
import { EXIT, usageError } from '../../lib/base/refusal.ts';
import { joined } from '../../lib/base/text.ts';
import type { Repo } from '../../lib/git/repo.ts';
import { isTerminal, type Output } from './command.ts';
import { readInput } from './input.ts';

// The two modes of `attention` that scripts act on.

export async function idle(repo: Repo): Promise<Output> {
  const result = await readIdleness(repo);
  const { status, unreadable, items, locked, running } = result;
  const why = [...items.map(briefLine), ...locked.map((id) => `locked ${id}`), ...running.map((id) => `running ${id}`)];
  const text = joined([
    status === 'unknown' ? describeUnreadable(unreadable) : status === 'idle' ? 'Idle.' : 'Not idle.',
    ...why,
  ]);
  return { result, text, code: { idle: EXIT.done, busy: EXIT.refused, unknown: EXIT.unknown }[status], view: true };
}

export function recordReply(repo: Repo): Output {
  if (isTerminal('stdin')) throw usageError('--record-visible takes the reply on standard input.');
  const result = recordVisible(repo, readInput('.', '-', LIMITS.reply));
  const { status, receipts, missing, unreadable } = result;
  const text = joined([
    receipts.length ? `Delivered: ${receipts.join(', ')}` : 'The reply earned no receipt.',
    ...Object.entries(missing)
      .slice(0, 20)
      .map(([id, parts]) => `For ${id} it lacks ${parts.join(', ')}.`),
    unreadable.length && describeUnreadable(unreadable),
  ]);
  return { result, text, code: { recorded: EXIT.done, 'no-receipt': EXIT.noReceipt, unknown: EXIT.unknown }[status] };
}

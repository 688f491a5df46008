import { parseItem } from '../lib/base/items.ts';
import { joined } from '../lib/base/text.ts';
import { describeHolder } from '../lib/locks/locks.ts';
import { requeue } from '../lib/work/release.ts';
import { command, leftOutNote } from './support/command.ts';

export default command({
  help: `Take the lock from a holder that is dead. Its work is saved and its branch kept.

Usage: turnkeeper requeue ITEM [--attempt ID]

With --attempt, the lock is taken only if that attempt still has it.

Example: turnkeeper requeue export-csv`,
  flags: { attempt: 'text' },
  most: 1,
  async run(call) {
    const result = await requeue(call.repo, parseItem(call.need(0, 'ITEM')), call.flags);
    const { item, holder, branch, leftOut } = result;
    const done = holder
      ? `Requeued ${item}, which was held by ${describeHolder(holder)}.`
      : `There was no lock to take on ${item}.`;
    return { result, text: joined([done, branch && `Its branch ${branch} is kept.`, leftOutNote(leftOut)]) };
  },
});

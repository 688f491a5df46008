import { parseItem } from '../lib/base/items.ts';
import { usageError } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { land } from '../lib/work/land.ts';
import { command } from './support/command.ts';

export default command({
  help: `Land submitted work, and record the commit that carries it.

Usage: turnkeeper land ITEM [--onto BRANCH | --merged | --restart] [--attempt ID]

  --onto BRANCH  by default turnkeeper/integration; landing on the trunk releases the lock
  --merged       the work reached the trunk another way, as by a squash merge; prove it and record it
  --restart      turnkeeper/integration was deleted; start it again from the trunk, without what it held

Example: turnkeeper land export-csv --onto main`,
  flags: { onto: 'text', merged: 'switch', restart: 'switch', attempt: 'text' },
  most: 1,
  async run(call) {
    if (call.flags.merged && call.flags.onto) throw usageError('Give --onto or --merged, not both.');
    const result = await land(call.repo, parseItem(call.need(0, 'ITEM')), call.flags);
    const { item, onto, how, carrier, trunk, released } = result;
    const text = joined([
      `${item} is on ${onto}, carried by ${carrier.slice(0, 12)} (${how}).`,
      released && 'Its lock is released.',
      onto !== trunk && `To bring it to the trunk: git switch ${trunk} && git merge ${onto}`,
    ]);
    return { result, text };
  },
});

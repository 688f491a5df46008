import { describeUnreadable } from '../lib/attention/describe.ts';
import { cli } from '../lib/base/cli.ts';
import { EXIT } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { sweep } from '../lib/work/sweep.ts';
import { command } from './support/command.ts';

export default command({
  help: `Release the locks of work that is on the trunk, and clear leftover question state.

Usage: turnkeeper sweep [--dry-run]

Every claim and merge runs it too.

Example: turnkeeper sweep --dry-run`,
  flags: { 'dry-run': 'switch' },
  most: 0,
  async run({ repo, flags: { 'dry-run': dryRun } }) {
    const result = await sweep(repo, { dryRun });
    const text = joined([
      ...result.released.map((item) => `${dryRun ? 'Would release' : 'Released'} ${item}`),
      ...result.cleared.map(
        ({ item, what }) => `${dryRun ? 'Would settle' : 'Settled'} the ${what.join(' and ')} of ${item}`,
      ),
      ...result.moved.map((item) => `Left ${item}: its lock moved during the sweep.`),
      ...result.refused.map(({ item, why }) => `The arbiter refused to release ${item}: ${why}`),
      ...result.left.map(({ item, what }) => `Left the ${what.join(' and ')} of ${item}: ${result.unwritable}`),
      ...result.answered.map(
        (item) => `Left ${item} whole, since it has an answer that was never applied: ${cli(`answer ${item} --apply`)}`,
      ),
      result.unreadable.length && describeUnreadable(result.unreadable),
    ]);
    return {
      result,
      text: text || 'There is nothing to sweep.',
      code: result.status === 'refused' ? EXIT.refused : result.status === 'unknown' ? EXIT.unknown : EXIT.done,
    };
  },
});

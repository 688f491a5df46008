import { describeUnreadable } from '../lib/attention/describe.ts';
import { cli } from '../lib/base/cli.ts';
import { EXIT } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { describeHolder } from '../lib/locks/locks.ts';
import { type Claim, readWorkStatus } from '../lib/work/status.ts';
import { command } from './support/command.ts';

const section = (title: string, rows: string[]) =>
  rows.length > 0 && [title, ...rows.map((row) => `- ${row}`)].join('\n');
const claimRow = (claim: Claim) => `${claim.item}: ${describeHolder(claim)}`;

export default command({
  help: `Show who holds what, and what is left over. It changes nothing.

Usage: turnkeeper status

Example: turnkeeper status --json`,
  flags: {},
  most: 0,
  async run({ repo }) {
    const result = await readWorkStatus(repo);
    const sweep = cli('sweep');
    const sections = [
      result.unreadable.length && describeUnreadable(result.unreadable),
      section('In flight:', result.inFlight.map(claimRow)),
      section('Awaiting a merge:', result.awaitingMerge.map(claimRow)),
      section(`Finished, with the lock not yet released (${sweep}):`, result.finished.map(claimRow)),
      section(
        `Leftover question state (${sweep}):`,
        result.leftovers.map(({ item, what }) => `${item}: ${what.join(' and ')}`),
      ),
      section(
        'Answers never applied:',
        result.unappliedAnswers.map(
          ({ item, question, where }) =>
            `${item}: ${question} (${where === 'board' ? `complete writes it in, and so does ${cli(`answer ${item} --apply`)}` : cli(`answer ${item} --apply`)})`,
        ),
      ),
    ];
    return {
      result,
      text: joined(sections, '\n\n') || 'No work is claimed, and nothing is left over.',
      code: result.unreadable.length ? EXIT.unknown : EXIT.done,
      view: true,
    };
  },
});

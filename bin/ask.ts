import { describeBriefing } from '../lib/attention/describe.ts';
import { joined } from '../lib/base/text.ts';
import { ask } from '../lib/work/ask.ts';
import { BRIEFING_FLAGS, BRIEFING_HELP, briefingFrom } from './support/briefing.ts';
import { command, unsentNote } from './support/command.ts';

export default command({
  help: `Put a decision to the human. It stays in view until it is answered.

Usage: turnkeeper ask KEY BRIEFING [--blocks ITEM]

${BRIEFING_HELP}
  --blocks ITEM        nobody can claim this item until the answer is in

Asking the same KEY again updates it.

Example: turnkeeper ask db --title 'Database' --choice 'Which database should orders go in?' \\
  --why-now 'The schema is next' --cost-of-waiting 'Checkout work is stalled' \\
  --option 'Postgres' --option 'SQLite' --recommend 'Postgres, for concurrent writes'`,
  flags: { ...BRIEFING_FLAGS, blocks: 'list' },
  most: 1,
  async run(call) {
    const result = await ask(call.repo, call.need(0, 'KEY'), {
      ...briefingFrom(call.flags),
      blocks: call.flags.blocks,
    });
    const recorded = `Recorded ${result.id}${result.where === 'outbox' ? " in this worktree's outbox, which the next hook publishes" : ''}.`;
    const relay = result.delivered
      ? 'The human has already seen it.'
      : `End your reply with this, whole, so that the human sees it:\n\n${describeBriefing(result)}`;
    return { result, text: joined([unsentNote(result.unsent), `${recorded} ${relay}`]) };
  },
});

import { describeBriefing } from '../lib/attention/describe.ts';
import { parseItem } from '../lib/base/items.ts';
import { joined } from '../lib/base/text.ts';
import { fullBriefing } from '../lib/board/briefing.ts';
import { bounce } from '../lib/work/bounce.ts';
import { BRIEFING_FLAGS, BRIEFING_HELP, briefingFrom } from './support/briefing.ts';
import { command, leftOutNote } from './support/command.ts';

export default command({
  help: `Hand your item back with a question: save the work, publish the question, release the lock.

Usage: turnkeeper bounce ITEM BRIEFING [--attempt ID]

${BRIEFING_HELP}

Example: turnkeeper bounce export-csv --title 'Delimiter' --choice 'Which delimiter should the export use?' \\
  --why-now 'The writer is next' --cost-of-waiting 'The export stays unfinished' \\
  --option 'Comma' --option 'Semicolon' --recommend 'Semicolon, for German spreadsheets'`,
  flags: { ...BRIEFING_FLAGS, attempt: 'text' },
  most: 1,
  async run(call) {
    const [item, briefing] = [parseItem(call.need(0, 'ITEM')), fullBriefing(briefingFrom(call.flags))];
    const result = await bounce(call.repo, item, briefing, call.flags);
    const done = `Bounced ${item.id}. Its work is on ${result.branch}, and its question is ${result.id}, in the ${result.where}.`;
    return {
      result,
      text: joined([
        done,
        leftOutNote(result.leftOut),
        `End your reply with this, whole:\n\n${describeBriefing(briefing)}`,
      ]),
    };
  },
});

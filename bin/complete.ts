import { resolve } from 'node:path';
import { cli } from '../lib/base/cli.ts';
import { parseItem } from '../lib/base/items.ts';
import { LIMITS } from '../lib/base/limits.ts';
import { joined } from '../lib/base/text.ts';
import { complete } from '../lib/work/complete.ts';
import { command, leftOutNote, unsentNote } from './support/command.ts';
import { readInput } from './support/input.ts';

export default command({
  help: `Verify your committed work and submit it. The lock stays until it is on the trunk.

Usage: turnkeeper complete ITEM [--report F] [--attempt ID]

  --report F  a report whose "## Decisions" section is added to the item

Run it again after a rebase or a review fix. Under run, or in a sandbox, it only reports that you are finished.

Example: turnkeeper complete export-csv --report report.md`,
  flags: { report: 'text', attempt: 'text' },
  most: 1,
  async run(call) {
    const { report: path, attempt } = call.flags;
    const item = parseItem(call.need(0, 'ITEM'));
    const report = path === undefined ? undefined : readInput(call.directory, path, LIMITS.document / 2);
    const result = await complete(call.repo, item, {
      attempt,
      report,
      reportPath: path && resolve(call.directory, path),
    });
    if (result.status === 'reported')
      return {
        result,
        text: `Reported ${item.id} as finished. It will be verified and submitted for you, so end your turn.`,
      };
    const text = `Submitted ${item.id} at ${result.submitted.slice(0, 12)}. Merge ${result.branch} as usual, or run: ${cli(`land ${item.id}`)}`;
    return { result, text: joined([text, leftOutNote(result.leftOut), unsentNote(result.unsent)]) };
  },
});

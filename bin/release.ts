import { parseItem } from '../lib/base/items.ts';
import { release } from '../lib/work/release.ts';
import { command } from './support/command.ts';

export default command({
  help: `Give up your own claim. The next claim continues its branch.

Usage: turnkeeper release ITEM [--attempt ID]

Run it in the attempt's checkout, or name the attempt.

Example: turnkeeper release export-csv`,
  flags: { attempt: 'text' },
  most: 1,
  async run(call) {
    const result = await release(call.repo, parseItem(call.need(0, 'ITEM')), call.flags);
    return { result, text: `Released ${result.item}. Its branch ${result.branch} is kept.` };
  },
});

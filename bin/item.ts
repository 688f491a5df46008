import { describeUnreadable } from '../lib/attention/describe.ts';
import { parseItem } from '../lib/base/items.ts';
import { LIMITS } from '../lib/base/limits.ts';
import { EXIT, usageError } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { addItem, cancelItem, listItems, promoteItem } from '../lib/work/items.ts';
import { command, warn } from './support/command.ts';
import { readInput } from './support/input.ts';
import { table } from './support/screen.ts';

export default command({
  help: `Keep the ledger of tasks, specs and observations. Each change is a commit on the current branch.

Usage: turnkeeper item add ITEM [--title T] [--prompt TEXT | --file F] [--ready] [--blocked-by ITEM] [--human-only]
       turnkeeper item list [--ready]
       turnkeeper item promote ITEM
       turnkeeper item cancel ITEM [--reason R]

A new item waits in staging until it is promoted, unless it is added with --ready.
list --ready gives what an agent may take now.

Example: turnkeeper item add export-csv --title 'Export as CSV' --prompt 'Add a CSV export to reports.' --ready`,
  flags: {
    title: 'text',
    prompt: 'text',
    file: 'text',
    ready: 'switch',
    'blocked-by': 'list',
    'human-only': 'switch',
    reason: 'text',
  },
  most: 2,
  async run(call) {
    const { flags } = call;
    const action = call.need(0, 'add, list, promote or cancel');
    if (action === 'list') {
      const result = await listItems(call.repo, flags);
      const rows = result.items.map(({ id, folder, onBranch, reasons, title = '' }) => {
        const notes = reasons.filter((reason) => !['finished', 'not-ready', 'no-item'].includes(reason));
        return [id, joined([folder, onBranch && `${onBranch} on this branch`, ...notes], ', '), title];
      });
      if (result.unreadable.length && !flags.json) warn(describeUnreadable(result.unreadable));
      return { result, text: table(rows), code: result.unreadable.length ? EXIT.unknown : EXIT.done, view: true };
    }
    if (!['add', 'promote', 'cancel'].includes(action))
      throw usageError(`item takes add, list, promote or cancel, not "${action}".`);
    const item = parseItem(call.need(1, 'ITEM'));
    const prompt = flags.file === undefined ? flags.prompt : readInput(call.directory, flags.file, LIMITS.document / 2);
    const details = {
      ...flags,
      prompt,
      humanOnly: flags['human-only'],
      after: flags['blocked-by']?.flatMap((list) => list.split(',')),
    };
    const result =
      action === 'add'
        ? addItem(call.repo, item, details)
        : action === 'promote'
          ? promoteItem(call.repo, item)
          : cancelItem(call.repo, item, flags.reason);
    return {
      result,
      text: `${result.item} is ${result.status}${result.path ? `, at ${result.path}` : ''}. That counts once this commit is on the trunk.`,
    };
  },
});

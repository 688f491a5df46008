import { askCommand, cli } from '../base/cli.ts';
import type { Item } from '../base/items.ts';
import { clip, joined } from '../base/text.ts';
import type { Briefing } from '../board/briefing.ts';

// What a run says to the agent, and to the human when it cannot go on by itself.

export const brief = (item: Item, task: string, inherited: string, deadline: string | undefined): string =>
  `${joined(
    [
      `You are a worker on ${item.id}, in a checkout of its own. Nobody is attending, so a question in your reply reaches no one.`,
      task.trim() || `The work is described in issue #${item.slug} of this repository's tracker.`,
      inherited,
      joined([
        'End in exactly one of these ways. Whatever you leave uncommitted is committed for you.',
        `- Finished: ${cli(`complete ${item.id}`)} (add --report FILE for a report with a "## Decisions" section)`,
        `- Out of time or budget: ${cli(`handoff write ${item.id} --reason time_limit --summary '…' --remaining '…'`)}`,
        `- The human must decide: ${askCommand()}`,
        deadline && `You will be stopped at ${deadline}.`,
      ]),
    ],
    '\n\n',
  )}\n`;

export const stuck = (item: Item, what: string, detail: string): Briefing => ({
  title: `${item.slug}: ${what}`,
  choice: `Work on ${item.slug} stopped because ${what}. Should another attempt go on with it?`,
  whyNow: clip(detail, 1500) || 'It printed nothing.',
  costOfWaiting: 'No agent takes this item until you answer. Its work is kept on its branch.',
  options: ['Try again on the same branch', 'Someone has fixed the cause, so try again'],
  recommend: 'Try again on the same branch, and say in your answer what should be different.',
});

export const unstoppable = (item: Item, pids: number[]): Briefing => ({
  title: `${item.slug}: the agent could not be stopped`,
  choice: `Processes ${pids.join(', ')} of the run on ${item.slug} outlived SIGKILL. What should happen to the item?`,
  whyNow: 'They may still be writing to the checkout, so the lock is kept. The work so far is committed.',
  costOfWaiting: 'Nobody else can take the item.',
  options: ['End those processes, then requeue the item', 'Leave it locked for now'],
  recommend: 'End those processes, then requeue the item.',
});

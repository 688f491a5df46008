import { resolve } from 'node:path';
import { parseItem } from '../lib/base/items.ts';
import { joined } from '../lib/base/text.ts';
import { describeInheritance } from '../lib/work/brief.ts';
import { claim } from '../lib/work/claim.ts';
import { claimReview } from '../lib/work/review.ts';
import { command } from './support/command.ts';

export default command({
  help: `Take an item, and start an attempt on its work branch.

Usage: turnkeeper claim ITEM [--worktree [PATH]] [--fresh] [--review] [--human]

  --worktree [PATH]  work in a checkout of its own, not in this one
  --fresh            start on a new branch, not on the one that an earlier attempt left
  --review           check out what was submitted, in a worktree, and take no lock
  --human            take an item marked humanOnly

It exits 5, and names the holder, if someone has the item.

Example: turnkeeper claim issue:57 --worktree`,
  flags: { worktree: 'optional', fresh: 'switch', review: 'switch', human: 'switch' },
  most: 1,
  async run(call) {
    const { flags, directory } = call;
    const item = parseItem(call.need(0, 'ITEM'));
    const worktree =
      flags.worktree === undefined ? undefined : flags.worktree === '' || resolve(directory, flags.worktree);
    const result = await (flags.review
      ? claimReview(call.repo, item, worktree)
      : claim(call.repo, item, { ...flags, worktree }));
    const what = flags.review ? `Checked out the submission of ${item.id}` : `Claimed ${item.id}`;
    const text = `${what} as attempt ${result.attempt}, ${result.continued ? 'continuing' : 'on'} ${result.branch} in ${result.checkout}`;
    return { result, text: joined([text, describeInheritance(result)], '\n\n') };
  },
});

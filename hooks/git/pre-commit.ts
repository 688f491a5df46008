import { readAttention } from '../../lib/attention/attention.ts';
import { itemsOf } from '../../lib/attention/items.ts';
import { cli } from '../../lib/base/cli.ts';
import { quietly } from '../../lib/base/files.ts';
import { LEDGER } from '../../lib/base/items.ts';
import { count } from '../../lib/base/text.ts';
import { diffIndex } from '../../lib/git/objects.ts';
import { NOTES } from '../../lib/handoff/note.ts';
import { lacksWiring } from '../../lib/install/record.ts';
import type { GitHook } from '../event.ts';

/** Judges what is staged, and refuses only what this commit would bring in. */
export const preCommit: GitHook = async (repo, call) => {
  if (quietly(() => lacksWiring(repo))) {
    const { postCheckout } = await import('./post-checkout.ts');
    quietly(() => postCheckout(repo, call));
  }
  const diff = (from: string) => [...diffIndex(repo, from, [LEDGER, NOTES]).keys()];
  const paths = quietly(() => diff('HEAD')) ?? diff(repo.emptyTree);
  const blockers = paths.length ? await (await import('./staged.ts')).stagedBlockers(repo, paths) : [];
  const unseen = itemsOf(readAttention(repo), 'decision').filter(({ delivered }) => !delivered).length;
  return {
    blockers,
    notice: unseen
      ? `turnkeeper: the human has not seen ${count(unseen, 'decision')}. Run: ${cli('attention')}`
      : undefined,
  };
};

import { describeBlocker, EXIT, usageError } from '../lib/base/refusal.ts';
import { joined, oneLine } from '../lib/base/text.ts';
import { cleanup, cleanupAll, type Removal } from '../lib/cleanup/cleanup.ts';
import { command, isTerminal, warn } from './support/command.ts';
import { table } from './support/screen.ts';

const inFull = ({ path, status, blockers }: Removal) =>
  joined([
    `${{ removed: 'Removed', removable: 'Would remove', kept: 'Kept' }[status]} ${path}`,
    ...blockers.map((each) => `- ${each.reason}: ${describeBlocker(each)}`),
  ]);

export default command({
  help: `Remove a worktree, only with proof that its work is preserved. No branch is deleted.

Usage: turnkeeper cleanup ITEM|PATH [--dry-run] [--approve TOKEN]
       turnkeeper cleanup --all [--dry-run]

  --approve TOKEN  let go of the ignored files that a refusal listed with this token

Example: turnkeeper cleanup --all --dry-run`,
  flags: { all: 'switch', 'dry-run': 'switch', approve: 'text' },
  most: 1,
  async run(call) {
    const { flags, directory } = call;
    const options = { dryRun: flags['dry-run'], approve: flags.approve, directory };
    if (!flags.all) {
      const result = await cleanup(call.repo, call.need(0, 'ITEM or PATH'), options);
      return {
        result,
        text: result.worktrees.map(inFull).join('\n') || 'Its worktree is already gone.',
        code: result.blockers.length ? EXIT.refused : EXIT.done,
        view: true,
      };
    }
    if (call.args.length) throw usageError('Give ITEM, PATH or --all, only one of them.');
    const onProgress =
      flags.json || options.dryRun
        ? undefined
        : (path: string, done: number, total: number) => warn(`${done + 1} of ${total}: ${oneLine(path)}`);
    const work = () => cleanupAll(call.repo, { ...options, onProgress });
    const result =
      options.dryRun && !flags.json && isTerminal('stdout')
        ? await (await import('zx')).spinner('Looking at each worktree', work)
        : await work();
    const rows = result.worktrees.map(({ path, status, blockers }) => [
      status,
      oneLine(path),
      [...new Set(blockers.map(({ reason }) => reason))].join(', '),
    ]);
    return { result, text: table(rows) || 'This repository has no other worktree.', view: true };
  },
});

import { everyWiring } from '../harness-adapters/support/setup.ts';
import { uninstall } from '../lib/install/install.ts';
import { describeChanges } from './support/changes.ts';
import { command } from './support/command.ts';

export default command({
  help: `Take out what init wired. Decisions, locks and every other record stay.

Usage: turnkeeper uninstall [--shared] [--dry-run]

  --shared  also take it out of the team's committed files, although another clone wrote them

Example: turnkeeper uninstall --dry-run`,
  flags: { shared: 'switch', 'dry-run': 'switch' },
  most: 0,
  run({ repo, flags: { shared, 'dry-run': dryRun } }) {
    const result = {
      status: dryRun ? 'dry-run' : 'uninstalled',
      changes: uninstall(repo, everyWiring(), { dryRun, shared }),
    };
    return { result, text: describeChanges(repo, result.changes, dryRun) };
  },
});

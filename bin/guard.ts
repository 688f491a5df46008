import { resolve } from 'node:path';
import { describeBlocker, EXIT } from '../lib/base/refusal.ts';
import { guard } from '../lib/guard/guard.ts';
import { whoCalls } from '../lib/sessions/sessions.ts';
import { command } from './support/command.ts';

export default command({
  help: `Say whether the pre-tool guard would deny a shell command, and why. The command is not run.

Usage: turnkeeper guard 'COMMAND'

It exits 0 if the command passes, and 1 if it is denied.

Example: turnkeeper guard 'git commit --no-verify'`,
  flags: {},
  most: 1,
  async run(call) {
    const source = call.need(0, 'COMMAND');
    const result = await guard(call.repo, {
      command: source,
      cwd: resolve(call.directory),
      worker: whoCalls(call.repo).role === 'worker',
    });
    const [blocker] = result.blockers;
    if (blocker) return { result, text: `Denied (${blocker.reason}). ${describeBlocker(blocker)}`, code: EXIT.refused };
    return { result, text: `Allowed. It runs ${result.programs.join(', ') || 'no program'}, and no rule applies.` };
  },
});

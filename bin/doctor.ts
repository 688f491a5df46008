import { everyWiring, trustSteps, wiredHarnesses } from '../harness-adapters/support/setup.ts';
import { readAttention } from '../lib/attention/attention.ts';
import { describeBlocker, EXIT } from '../lib/base/refusal.ts';
import { count, joined } from '../lib/base/text.ts';
import { listWorktrees } from '../lib/git/worktrees.ts';
import { diagnose } from '../lib/install/doctor.ts';
import { command } from './support/command.ts';

export default command({
  help: `Fire each installed hook with a probe that records nothing, and say what is wrong.

Usage: turnkeeper doctor

It exits 1 if something is broken. A harness that does not trust the folder yet is only reported.

Example: turnkeeper doctor`,
  flags: {},
  most: 0,
  async run({ repo }) {
    const { fired, problems } = await diagnose(repo, everyWiring());
    const unreadable = readAttention(repo).unreadable.map(({ source, problem }) => ({
      reason: 'unreadable',
      message: `Cannot read ${source}: ${problem}.`,
    }));
    const blockers = [...problems, ...unreadable];
    const trust = trustSteps(wiredHarnesses(repo), listWorktrees(repo)[0]?.path ?? repo.cwd, repo.env);
    const result = { status: blockers.length ? 'refused' : 'ok', fired, blockers, trust };
    const text = joined([
      `${count(fired.length, 'hook')} answered${blockers.length ? '.' : ', and nothing is broken.'}`,
      ...blockers.map((blocker) => `- ${describeBlocker(blocker)}`),
      ...trust.map(({ harness, step }) => `- ${harness} may not trust this folder yet. ${step}`),
    ]);
    return { result, text, code: blockers.length ? EXIT.refused : EXIT.done, view: true };
  },
});

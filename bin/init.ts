import { dirname, join } from 'node:path';
import { chooseHarnesses, setupFor, trustSteps } from '../harness-adapters/support/setup.ts';
import { nameArbiter, requireRemote } from '../lib/arbiter/remote.ts';
import { readAttention } from '../lib/attention/attention.ts';
import { isOnPath } from '../lib/base/cli.ts';
import { messageOf } from '../lib/base/refusal.ts';
import { joined, shellQuote } from '../lib/base/text.ts';
import { requireWritable } from '../lib/git/writable.ts';
import { install } from '../lib/install/install.ts';
import { SETTINGS_FILE } from '../lib/trunk/settings.ts';
import { pinTrunk } from '../lib/trunk/trunk.ts';
import { sync } from '../lib/work/sync.ts';
import { describeChanges } from './support/changes.ts';
import { command, unsentNote } from './support/command.ts';

export default command({
  help: `Wire this clone's harnesses and git hooks. Run it again to upgrade or mend them.

Usage: turnkeeper init [--harness claude,codex,...] [--shared] [--arbiter REMOTE] [--dry-run]

  --harness LIST    of claude, codex, copilot, cursor, gemini, grok, opencode, pi; by default, those it detects
  --shared          also write files for the team to commit; by default nothing needs a commit
  --arbiter REMOTE  keep locks and decisions on that remote, for work on several machines

Example: turnkeeper init --harness claude`,
  flags: { harness: 'list', shared: 'switch', arbiter: 'text', 'dry-run': 'switch' },
  most: 0,
  async run({ repo, flags: { harness, shared = false, arbiter, 'dry-run': dryRun } }) {
    const harnesses = chooseHarnesses(repo, harness);
    if (arbiter !== undefined) requireRemote(repo, arbiter);
    if (!dryRun) requireWritable(repo);
    const { changes, toCommit } = install(repo, setupFor(harnesses, shared), dryRun);
    const trunk = dryRun ? undefined : pinTrunk(repo);
    if (arbiter && !dryRun) nameArbiter(repo, arbiter);
    const offline = (error: unknown) => ({ lost: [], unsent: messageOf(error) });
    const { lost, unsent }: { lost?: string[]; unsent?: string } =
      arbiter && !dryRun ? await sync(repo).catch(offline) : {};
    // This fills the caches, which a new version makes afresh, so that the first hook need not.
    if (!dryRun) readAttention(repo);
    const [names, trust] = [harnesses.map(({ name }) => name), trustSteps(harnesses, repo.cwd, repo.env)];
    const program = join(repo.stateDir, 'bin/turnkeeper');
    const text = joined(
      [
        (changes.length || !(arbiter || trunk)) && describeChanges(repo, changes, dryRun),
        trunk &&
          `The trunk is taken to be ${trunk}. If it is another branch, name that as "trunk" in ${SETTINGS_FILE}.`,
        names.length
          ? `Harnesses: ${names.join(', ')}.`
          : 'No harness was found, so only git is wired. Name one with --harness.',
        toCommit.length && `Commit these: ${toCommit.join(' ')}`,
        arbiter && `Locks and decisions go through ${arbiter}. Whoever can read it can read the questions and answers.`,
        unsentNote(unsent),
        lost?.length &&
          `Someone else already holds these on ${arbiter}, so this clone no longer does: ${lost.join(', ')}`,
        trust.length && `Left for you to do:\n${trust.map(({ harness, step }) => `- ${harness}: ${step}`).join('\n')}`,
        !isOnPath() &&
          `Agents are told the full path. To run turnkeeper by name yourself:\nexport PATH=${shellQuote(dirname(program))}:"$PATH"`,
      ],
      '\n\n',
    );
    const result = {
      status: dryRun ? 'dry-run' : 'installed',
      harnesses: names,
      changes,
      toCommit,
      trust,
      program,
      unsent,
      lost,
    };
    return { result, text };
  },
});

import { LEDGER } from '../../lib/base/items.ts';
import type { Blocker } from '../../lib/base/refusal.ts';
import { lines } from '../../lib/base/text.ts';
import { diffTrees } from '../../lib/git/objects.ts';
import type { Repo } from '../../lib/git/repo.ts';
import { git } from '../../lib/git/run.ts';
import { introducedFaults, readChanges } from '../../lib/ledger/faults.ts';
import { FETCHED } from '../../lib/trunk/name.ts';
import type { GitHook } from '../event.ts';

/** Repeats the ledger's checks for commits that skipped pre-commit. A fault that a later commit mends is no fault. */
export const prePush: GitHook = (repo, { input }) => ({
  blockers: lines(input()).flatMap((line) => {
    const [, pushed = '', ref = '', old = ''] = line.trim().split(/\s+/);
    return /^0*$/.test(pushed) || !ref.startsWith('refs/heads/') ? [] : pushedFaults(repo, pushed, old);
  }),
});

function pushedFaults(repo: Repo, pushed: string, old: string): Blocker[] {
  const range = ['--ignore-missing', pushed, '--not', old, '--remotes', `--glob=${FETCHED}heads`];
  const listed = lines(git(repo, ['rev-list', '--boundary', ...range]));
  if (listed.length === 0) return [];
  const known = listed.flatMap((oid) => (oid.startsWith('-') ? oid.slice(1) : []));
  const parents = known.length ? known.slice(0, 20) : [repo.emptyTree];
  const paths = [...diffTrees(repo, parents[0] as string, pushed, [LEDGER]).keys()];
  // An answer can come and go within the push.
  const log = git(repo, [
    '-c',
    'core.quotePath=false',
    'log',
    '--no-show-signature',
    '--no-renames',
    '--name-only',
    '--format=%x00%H%x01%B%x01',
    ...range,
    '--',
    `${LEDGER}/questions`,
  ]);
  const touching = log
    .split('\0')
    .slice(1)
    .map((block) => block.split('\x01'));
  const between = touching.flatMap(([at = '', , names = '']) => lines(names).map((path) => ({ at, path })));
  const messages = touching.map(([, message]) => message).join('\n');
  return readChanges(repo, paths, pushed, parents, between).flatMap((change) =>
    introducedFaults({ ...change, messages }),
  );
}

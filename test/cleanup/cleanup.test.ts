import { rmSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { takeWriter } from '../../lib/attempts/writer.ts';
import { killAfterEachGitCall } from '../support/crash.ts';
import { claimed, ids, submitted, withTasks } from '../support/fixtures.ts';
import { installed } from '../support/hooks.ts';
import { newRepo } from '../support/scratch.ts';

const BRANCH = 'turnkeeper/integration';

function landed(files = {}) {
  const repo = withTasks(['a'], { '.gitignore': '.env\nnode_modules\ndata/\n__pycache__\n', 'src/x': 'x', ...files });
  const checkout = submitted(repo, 'a');
  repo.ok('land', 'a');
  return { repo, checkout };
}

const hide =
  (flag) =>
  ({ checkout }) =>
    checkout.write({ 'README.md': 'edited' }).git('update-index', flag, 'README.md');
const editRecord = (repo, change) =>
  repo.write({
    '.git/turnkeeper/integration.json': JSON.stringify(
      change(JSON.parse(repo.read('.git/turnkeeper/integration.json'))),
    ),
  });

test.each([
  ['head-moved', 'a later commit', ({ checkout }) => checkout.commit({ more: 'x' })],
  ['head-moved', 'a detached HEAD', ({ checkout }) => checkout.git('switch', '--detach')],
  ['head-moved', 'another branch', ({ checkout }) => checkout.git('switch', '-c', 'other')],
  [
    'not-accepted',
    'a later submission',
    ({ checkout }) => [checkout.commit({ more: 'x' }), checkout.ok('complete', 'a')],
  ],
  [
    'tip-moved',
    'a tip that still has the work',
    ({ repo }) =>
      repo.git('branch', '-f', BRANCH, repo.git('commit-tree', '-p', BRANCH, '-m', 'x', `${BRANCH}^{tree}`)),
  ],
  [
    'branch-missing',
    'a branch that only a remote has',
    ({ repo }) => [repo.git('update-ref', `refs/remotes/origin/${BRANCH}`, BRANCH), repo.git('branch', '-D', BRANCH)],
  ],
  [
    'not-held',
    'a recorded tip without the carrier',
    ({ repo }) => [
      repo.git('branch', '-f', BRANCH, 'main'),
      editRecord(repo, (old) => ({ ...old, tip: repo.git('rev-parse', 'main') })),
    ],
  ],
  [
    'landing-pending',
    'an open intent',
    ({ repo }) => editRecord(repo, (old) => ({ ...old, intent: { item: 'task:b', to: old.tip, landings: [] } })),
  ],
  ['unsaved-work', 'a changed file', ({ checkout }) => checkout.write({ 'README.md': 'edited' })],
  [
    'unsaved-work',
    'an untracked file that the settings hide',
    ({ checkout }) => checkout.write({ new: 'x' }).git('config', 'status.showUntrackedFiles', 'no'),
  ],
  ['unsaved-work', 'skip-worktree', hide('--skip-worktree')],
  ['unsaved-work', 'assume-unchanged', hide('--assume-unchanged')],
  [
    'unsaved-work',
    'an unfinished merge',
    ({ repo, checkout }) =>
      checkout.git('merge', '--no-commit', '--no-ff', repo.git('commit-tree', '-p', 'main', '-m', 'x', 'main^{tree}')),
  ],
  ['unsaved-work', 'a repository in an ignored folder', ({ checkout }) => checkout.git('init', 'node_modules/lib')],
  ['unsaved-work', 'a repository in a tracked folder', ({ checkout }) => checkout.git('init', 'src')],
  [
    'unsaved-work',
    'an unpublished outbox entry',
    ({ checkout }) => checkout.write({ '.turnkeeper/outbox/.gitignore': '*', '.turnkeeper/outbox/ask-db.json': '{' }),
  ],
  ['ignored-files', 'a .env', ({ checkout }) => checkout.write({ '.env': 'SECRET=1' })],
  ['ignored-files', 'a file named like a rebuildable folder', ({ checkout }) => checkout.write({ node_modules: 'x' })],
  ['in-use', 'a lock by git', ({ repo, checkout }) => repo.git('worktree', 'lock', checkout.path)],
  ['in-use', 'a live writer', ({ checkout }) => takeWriter(checkout.open().gitDir)],
  ['unreadable', 'a damaged index', ({ checkout }) => checkout.inside(checkout.open().gitDir).write({ index: 'junk' })],
])('%s: %s', (reason, _, arrange) => {
  const scene = landed();
  arrange(scene);
  const before = scene.repo.refs();
  expect(scene.repo.tk('cleanup', 'a', '--json')).toMatchObject({ code: 1, reasons: [reason] });
  expect([scene.checkout.has('a.txt'), scene.repo.refs()]).toEqual([true, before]);
});

test('every blocker is reported, with the recorded and the found value, and the main checkout never goes', () => {
  const { repo, checkout } = landed();
  const recorded = checkout.git('rev-parse', 'HEAD');
  const found = checkout.commit({ more: 'x' });
  checkout.write({ '.env': 'x', new: 'x' });
  expect(repo.tk('cleanup', 'a', '--json').json.blockers).toMatchObject([
    { reason: 'head-moved', recorded, found },
    { reason: 'unsaved-work' },
    { reason: 'ignored-files' },
  ]);
  expect(repo.tk('cleanup', '.', '--json').reasons).toEqual(['main-checkout']);
});

test('stashes, rebuildable folders, our wiring and copies of files in the main checkout do not block', () => {
  const { repo, checkout } = landed({ '.turnkeeper/config.json': '{"rebuildable":["data"]}' });
  installed('all', repo.write({ '.env': 'same' }));
  checkout.write({ 'README.md': 'edited' }).git('stash');
  checkout
    .write({ '.env': 'same', 'node_modules/x/index.js': 'x', 'src/__pycache__/x.pyc': 'x', 'data/big': 'x' })
    .git('update-index', '--assume-unchanged', 'README.md');
  expect([repo.ok('cleanup', 'a', '--dry-run').status, checkout.has('.')]).toEqual(['removable', true]);
  expect([checkout.ok('cleanup', '.').status, checkout.has('.')]).toEqual(['removed', false]);
});

test('a token is good only while the files are unchanged', () => {
  const { repo, checkout } = landed();
  const token = () => repo.tk('cleanup', 'a', '--json').json.blockers[0].token;
  checkout.write({ 'data/notes': 'one' });
  const old = token();
  checkout.write({ 'data/notes': 'two' });
  expect(repo.tk('cleanup', 'a', '--approve', old, '--json').reasons).toEqual(['ignored-files']);
  expect(repo.ok('cleanup', 'a', '--approve', token()).status).toBe('removed');
});

test("commits that exist only in a worktree's submodule block it, and a clean submodule does not", () => {
  const repo = newRepo();
  const allow = ['-c', 'protocol.file.allow=always', 'submodule'];
  repo.git('clone', '-q', '.', '../lib');
  repo.git(...allow, 'add', repo.beside('lib').path, 'lib');
  repo.git('commit', '-m', 'Add lib');
  const [clean, dirty] = ['clean', 'dirty'].map((name) => repo.worktree(name));
  for (const each of [clean, dirty]) each.git(...allow, 'update', '--init');
  dirty.inside('lib').git('switch', '-c', 'only-here');
  dirty.inside('lib').commit({ x: 'x' });
  dirty.git(...allow, 'update');
  expect([repo.tk('cleanup', dirty.path, '--json').reasons, repo.ok('cleanup', clean.path).status]).toEqual([
    ['unsaved-work'],
    'removed',
  ]);
});

test('a review takes no lock, and goes only while it is at the submitted commit', () => {
  const repo = withTasks();
  const work = submitted(repo, 'a');
  const before = repo.refs('refs/turnkeeper/lock');
  const review = repo.inside(repo.ok('claim', 'a', '--review').checkout);
  expect([review.git('rev-parse', 'HEAD'), repo.refs('refs/turnkeeper/lock')]).toEqual([
    work.git('rev-parse', 'HEAD'),
    before,
  ]);
  review.commit({ fix: 'x' });
  expect(repo.tk('cleanup', review.path, '--json').reasons).toEqual(['head-moved']);
  review.git('reset', '--hard', 'HEAD~');
  expect(repo.ok('cleanup', review.path).status).toBe('removed');
});

test('--all removes what the trunk holds, and a worktree with no commits of its own only when named', () => {
  const repo = newRepo();
  const [merged, squashed, open, unused] = ['merged', 'squashed', 'open', 'unused'].map((name) => repo.worktree(name));
  for (const each of [merged, squashed, open]) each.commit({ [each.path.slice(-4)]: 'x' });
  const working = claimed(repo, 'issue:1');
  repo.git('merge', 'merged');
  repo.git('merge', '--squash', 'squashed');
  repo.git('commit', '-m', 'Squashed');
  expect(repo.tk('cleanup', '--all').stdout).toMatch(
    /kept .*open +not-accepted[\s\S]*removed .*squashed[\s\S]*kept .*unused +no-commits/,
  );
  expect([merged, squashed, open, unused, working].map((each) => each.has('.'))).toEqual([
    false,
    false,
    true,
    true,
    true,
  ]);
  expect(repo.ok('cleanup', '../unused').status).toBe('removed');
});

test('a removal killed after any git call, or halfway through the files, is finished by repeating it', async () => {
  const finish = ({ repo, checkout }) => {
    repo.ok('cleanup', 'a');
    expect([checkout.has('.'), repo.git('show', 'work/task-a:a.txt')]).toEqual([false, 'work']);
  };
  const prepare = () => {
    const scene = landed();
    return { ...scene, folder: scene.repo, args: ['cleanup', 'a'] };
  };
  expect(await killAfterEachGitCall(prepare, finish)).toBeGreaterThan(5);
  const scene = landed();
  scene.checkout.inside(scene.checkout.open().gitDir).write({ 'turnkeeper-removing': '' });
  rmSync(`${scene.checkout.path}/a.txt`);
  finish(scene);
});

test('an unclaimed worktree left for a day with the only copy of something is suspicious', () => {
  const repo = newRepo();
  const [files, commits, clean, recent] = ['files', 'commits', 'clean', 'recent'].map((name) => repo.worktree(name));
  for (const each of [files, recent]) each.write({ draft: 'x' });
  commits.commit({ x: 'x' });
  const old = [files, commits, clean, recent].flatMap((each) =>
    ['HEAD', 'index'].map((name) => `${each.open().gitDir}/${name}`),
  );
  for (const path of [...old, `${files.path}/draft`]) utimesSync(path, 1e9, 1e9);
  expect(ids(repo, 'suspicious').sort()).toEqual([commits, files].map(({ path }) => `forgotten-worktree:${path}`));
  expect(repo.tk('attention', '--idle').code).toBe(1);
});

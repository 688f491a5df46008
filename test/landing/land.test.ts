import { expect, test } from 'vitest';
import { killAfterEachGitCall } from '../support/crash.ts';
import {
  claimed,
  clonesWithTasks,
  locks,
  refusePushes,
  sidecar,
  submitted,
  task,
  withTasks,
} from '../support/fixtures.ts';
import { newRepo } from '../support/scratch.ts';

const BRANCH = 'turnkeeper/integration';
const files = (repo, ref = BRANCH) =>
  repo
    .git('ls-tree', '--name-only', ref)
    .split('\n')
    .filter((name) => name.endsWith('.txt'));
const LINES = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join('');

test('it fast-forwards, replays or lands nothing, and each worktree can then go', () => {
  const repo = withTasks(['a', 'b']);
  const same = { 'same.txt': 'x' };
  const checkouts = [
    submitted(repo, 'a'),
    submitted(repo, 'b'),
    submitted(repo, 'issue:1', same),
    submitted(repo, 'issue:2', same),
  ];
  const items = ['a', 'b', 'issue:1', 'issue:2'];
  const landed = items.map((item) => checkouts[0].ok('land', item));
  expect(landed.map(({ how }) => how)).toEqual(['fast-forward', 'replay', 'replay', 'lands-nothing']);
  expect([landed[1].carrier === landed[1].submitted, landed[3].carrier]).toEqual([false, landed[2].carrier]);
  expect(repo.tk('land', 'a').stdout).toContain(`git merge ${BRANCH}`);
  expect([files(repo), locks(repo).length, repo.git('log', '-1', '--format=%an %s', `${landed[1].carrier}~`)]).toEqual([
    ['a.txt', 'b.txt', 'same.txt'],
    4,
    'Test Work on b',
  ]);
  for (const item of items) repo.ok('cleanup', item);
  expect([checkouts.some((each) => each.has('.')), repo.refs('refs/heads/work').split('\n').length]).toEqual([
    false,
    4,
  ]);
});

test('a conflict changes nothing, and neither does a branch that someone has moved', () => {
  const repo = withTasks(['a', 'b']);
  for (const item of ['a', 'b']) submitted(repo, item, { 'README.md': item });
  repo.ok('land', 'a');
  const before = repo.refs();
  expect([repo.tk('land', 'b', '--json').reasons, repo.refs()]).toEqual([['conflict'], before]);
  repo.git('branch', '-f', BRANCH, 'work/task-b');
  expect(repo.tk('land', 'b', '--json').reasons).toEqual(['tip-moved']);
  expect(repo.tk('land', 'issue:9', '--json').reasons).toEqual(['not-submitted']);
});

test('work that began on a newer trunk lands over older work', () => {
  const repo = withTasks();
  submitted(repo, 'a');
  repo.ok('land', 'a');
  repo.commit({ 'work/tasks/ready/late.md': task() });
  submitted(repo, 'late');
  repo.ok('land', 'late');
  repo.git('merge', BRANCH);
  expect([repo.git('ls-files', 'work/*.md'), repo.ok('sweep').released.length]).toEqual([
    'work/tasks/done/a.md\nwork/tasks/done/late.md',
    2,
  ]);
});

test('once the trunk holds the work the integration blockers lapse, and the branch restarts from the trunk', () => {
  const repo = withTasks(['a', 'b']);
  submitted(repo, 'a');
  repo.ok('land', 'a');
  repo.git('merge', '--squash', BRANCH);
  repo.git('commit', '-m', 'Squashed');
  submitted(repo, 'b');
  expect(repo.ok('land', 'b').how).toBe('fast-forward');
  repo.git('branch', '-D', BRANCH);
  expect(repo.ok('cleanup', 'a').status).toBe('removed');
});

test('a correction replaces the old commits, lands later ones again, and frees both worktrees', () => {
  const repo = withTasks(['a', 'b']);
  const old = submitted(repo, 'a', { 'wrong.txt': 'x' });
  submitted(repo, 'b');
  for (const item of ['a', 'b']) repo.ok('land', item);
  submitted(repo, 'a', { 'right.txt': 'x' }, '--fresh');
  old.commit({ 'stray.txt': 'x' });
  expect(repo.tk('cleanup', old.path, '--json').reasons).toEqual(['head-moved']);
  repo.ok('land', 'a');
  expect([files(repo), repo.git('log', '--format=%s', '--grep=^Work', BRANCH)]).toEqual([
    ['b.txt', 'right.txt'],
    'Work on b\nWork on a',
  ]);
  expect([repo.ok('cleanup', 'a').worktrees.length, repo.ok('cleanup', 'b').status]).toEqual([2, 'removed']);
});

test('a correction never rewrites what is on the trunk', () => {
  const repo = withTasks([]);
  submitted(repo, 'issue:1', { 'first.txt': 'x' });
  repo.ok('land', 'issue:1');
  repo.git('merge', BRANCH);
  submitted(repo, 'issue:1', { 'second.txt': 'x' }, '--fresh');
  repo.ok('land', 'issue:1');
  expect([files(repo), repo.git('rev-list', '--count', `${BRANCH}..main`)]).toEqual([['first.txt', 'second.txt'], '0']);
});

test('--onto the trunk goes through the arbiter and releases the lock, unless the trunk is protected', () => {
  const {
    arbiter,
    clones: [clone],
  } = clonesWithTasks(['a', 'b']);
  for (const item of ['a', 'b']) submitted(clone, item);
  expect(clone.ok('land', 'a', '--onto', 'main').released).toBe(true);
  refusePushes(arbiter, 'refs/heads/main');
  expect(clone.tk('land', 'b', '--onto', 'main', '--json').reasons).toEqual(['trunk-unwritable']);
  expect([files(arbiter, 'main'), locks(arbiter), clone.tk('cleanup', 'b', '--json').reasons]).toEqual([
    ['a.txt'],
    ['task-b'],
    ['not-accepted'],
  ]);
  expect(clone.ok('cleanup', 'a').status).toBe('removed');
});

test.each([
  ['', false],
  ['Tabs', true],
])('a sidecar that conflicts is settled by rule: answer %j', (answer, survives) => {
  const repo = withTasks();
  const checkout = claimed(repo, 'a');
  checkout.git(
    'merge',
    repo.commit({ 'work/tasks/ready/a.md': task('needsAnswers: true'), 'work/questions/task-a.md': sidecar('task:a') }),
  );
  checkout.ok('complete', 'a');
  repo.commit({ 'work/questions/task-a.md': sidecar('task:a').replace('German', 'Swiss') + answer });
  repo.ok('land', 'a', '--onto', 'main');
  expect([repo.has('work/tasks/done/a.md'), repo.has('work/questions/task-a.md')]).toEqual([true, survives]);
});

const MERGES = {
  merge: (repo) => repo.git('merge', '--no-ff', '--no-edit', 'work/issue-1'),
  rebase: (repo) => repo.git('cherry-pick', 'main..work/issue-1'),
  squash: (repo) => [repo.git('merge', '--squash', 'work/issue-1'), repo.git('commit', '-m', 'Squashed')],
};

test.each(Object.keys(MERGES))(
  '--merged proves a %s, although the trunk changed the same file before and after',
  (how) => {
    const repo = withTasks([], { 'a.txt': LINES });
    const checkout = submitted(repo, 'issue:1', { 'a.txt': LINES.replace('line 3', 'ours') });
    checkout.commit({ 'b.txt': 'a review fix' });
    repo.commit({ 'a.txt': LINES.replace('line 5', 'theirs') });
    expect(repo.tk('land', 'issue:1', '--merged', '--json').reasons).toEqual(['not-accepted']);
    MERGES[how](repo);
    repo.commit({ 'a.txt': 'rewritten', 'b.txt': null });
    expect(repo.ok('land', 'issue:1', '--merged')).toMatchObject({
      how: 'merged',
      submitted: checkout.git('rev-parse', 'HEAD'),
      released: true,
    });
    expect(repo.ok('cleanup', 'issue:1').status).toBe('removed');
  },
);

test('part of the work, or a revert that merely equals an older trunk, is not accepted', () => {
  const repo = withTasks([], { 'a.txt': 'old' });
  submitted(repo, 'issue:2', { 'x.txt': 'x', 'y.txt': 'y' });
  repo.commit({ 'a.txt': 'new' });
  submitted(repo, 'issue:1', { 'a.txt': 'old' });
  repo.commit({ 'x.txt': 'x' });
  expect([repo.ok('sweep').released, repo.ok('cleanup', '--all').worktrees.map(({ status }) => status)]).toEqual([
    [],
    ['kept', 'kept'],
  ]);
});

test('a pull request merged on the host needs no command but a fetch', () => {
  const {
    clones: [clone, host],
  } = clonesWithTasks([]);
  clone.git('config', '--unset', 'turnkeeper.arbiter');
  submitted(clone, 'issue:1').git('push', 'origin', 'HEAD');
  host.git('fetch');
  host.git('merge', '--squash', 'origin/work/issue-1');
  host.git('commit', '-m', 'Squashed');
  host.git('push');
  expect(clone.tk('cleanup', 'issue:1', '--json').json.blockers).toMatchObject([
    { reason: 'not-accepted', next: 'git fetch' },
  ]);
  clone.git('fetch');
  expect([clone.ok('sweep').released, clone.ok('cleanup', 'issue:1').status]).toEqual([['issue:1'], 'removed']);
});

test.each([BRANCH, 'main'])(
  'a landing on %s killed after any git call loses nothing, and repeating it finishes it',
  async (onto) => {
    const args = ['land', 'b', '--onto', onto];
    const seen = new Set();
    const prepare = () => {
      const folder = withTasks(['a', 'b']);
      for (const item of ['a', 'b']) submitted(folder, item);
      folder.ok('land', 'a', '--onto', onto);
      return { folder, args };
    };
    await killAfterEachGitCall(prepare, ({ folder }) => {
      const { reasons } = folder.tk('cleanup', 'b', '--dry-run', '--json');
      if (reasons.length === 0) expect(files(folder, onto)).toContain('b.txt');
      seen.add(reasons[0]);
      folder.ok(...args);
      expect([folder.git('log', '--format=%s', '--grep=^Work', onto), folder.ok('cleanup', 'b').status]).toEqual([
        'Work on b\nWork on a',
        'removed',
      ]);
    });
    expect([...seen]).toContain('landing-pending');
  },
);

/** Lands issue:1, and issue:2 that was built on it. */
function stacked(second) {
  const repo = newRepo();
  submitted(repo, 'issue:1', { one: '1' });
  repo.ok('land', 'issue:1');
  const checkout = claimed(repo, 'issue:2');
  checkout.git('merge', '-q', 'turnkeeper/integration');
  checkout.commit(second);
  checkout.ok('complete', 'issue:2');
  repo.ok('land', 'issue:2');
  return repo;
}

test('work that a correction landed again is finished once the branch is merged', () => {
  const repo = stacked({ two: '2' });
  submitted(repo, 'issue:1', { better: '1' }, '--fresh');
  repo.ok('land', 'issue:1');
  repo.git('merge', '-q', 'turnkeeper/integration');
  expect(repo.ok('sweep').released).toEqual(['issue:1', 'issue:2']);
});

test.each([[['sweep']], [['land', 'issue:1', '--merged']], [['land', 'issue:1']]])(
  'a squash of the integration branch carries work that a later item overwrote: %j',
  (command) => {
    const repo = stacked({ one: '2' });
    repo.git('merge', '-q', '--squash', 'turnkeeper/integration');
    repo.git('commit', '-qm', 'Squash');
    repo.ok(...command);
    expect([locks(repo).includes('issue-1'), repo.ok('cleanup', 'issue:1').status]).toEqual([false, 'removed']);
  },
);

test('--merged takes a branch that was begun in the checkout', () => {
  const repo = newRepo();
  const checkout = claimed(repo, 'issue:1');
  repo.commit({ other: 'x' });
  checkout.git('switch', '-qc', 'feature', 'main');
  expect(checkout.tk('land', 'issue:1', '--merged', '--json').reasons).toEqual(['not-accepted']);
  checkout.commit({ one: '1' });
  repo.commit({ one: '1' }, 'Squash');
  expect([checkout.ok('land', 'issue:1', '--merged').released, repo.ok('cleanup', 'issue:1').status]).toEqual([
    true,
    'removed',
  ]);
});

import { expect, test } from 'vitest';
import { watchingGit } from '../support/crash.ts';
import { claimed, clonesWithTasks, DB, flags, ids, locks, submitted, task, withTasks } from '../support/fixtures.ts';
import { newClones, newRepo } from '../support/scratch.ts';

const asking = (slug) => ({ [`work/tasks/ready/${slug}.md`]: task('needsAnswers: true') });
const decisions = (repo) => Number(/decisions=(\d+)/.exec(repo.tk('attention', '--status').stdout)[1]);

test('once the arbiter is unset, its last copy of the trunk no longer counts', () => {
  const {
    clones: [a],
  } = clonesWithTasks();
  a.ok('status');
  const head = a.commit(asking('b'));
  expect(decisions(a)).toBe(0);
  a.git('config', '--unset', 'turnkeeper.arbiter');
  expect([decisions(a), a.ok('claim', 'a').base]).toEqual([1, head]);
});

test.each(['main', 'develop'])('a damaged ref for a trunk named %s is unknown, and never all clear', (name) => {
  const files = { ...asking('a'), '.turnkeeper/config.json': `{"trunk":"${name}"}` };
  const repo = newRepo({ files, init: ['-b', name] });
  repo.write({ [`.git/refs/heads/${name}`]: 'torn' });
  for (const _ of ['first', 'again'])
    expect(repo.tk('attention', '--status')).toMatchObject({ code: 3, all: expect.stringContaining('unknown=true') });
  expect(repo.tk('item', 'list')).toMatchObject({ code: 3, all: expect.stringContaining(`refs/heads/${name}`) });
});

test('a trunk of any name is found in one git process, ahead of its upstream or behind it', () => {
  const {
    clones: [a, b],
  } = newClones(2, { init: ['-b', 'develop'] });
  a.git('config', '--unset', 'turnkeeper.arbiter');
  a.ok('init', '--harness', 'none');
  const look = () => {
    const [first, watched] = [decisions(a), watchingGit(a, '')];
    return { found: [first, decisions(watched)], calls: watched.gitCalls() };
  };
  a.commit(asking('mine'));
  expect(look()).toEqual({ found: [1, 1], calls: 1 });
  a.git('push', '-q');
  b.git('pull', '-q');
  b.commit(asking('theirs'));
  b.git('push', '-q');
  a.git('fetch', '-q');
  expect(look()).toEqual({ found: [2, 2], calls: 1 });
});

test('naming another trunk in the settings counts at once', () => {
  const repo = newRepo();
  repo.worktree('next').commit(asking('a'));
  const under = (trunk) => decisions(repo.write({ '.turnkeeper/config.json': JSON.stringify({ trunk }) }));
  expect(['main', 'next', 'main'].map(under)).toEqual([0, 1, 0]);
});

/** A trunk named line that follows a remote which has never said what its default branch is. */
function pushedByHand() {
  const repo = newRepo({ files: { 'work/tasks/ready/a.md': task() }, init: ['-b', 'line'] });
  repo.git('init', '-q', '--bare', '../origin.git');
  repo.git('remote', 'add', 'origin', '../origin.git');
  repo.git('push', '-qu', 'origin', 'line');
  return repo;
}

test('a work branch never becomes the trunk by being checked out', () => {
  const repo = pushedByHand();
  repo.ok('claim', 'a');
  repo.ok('complete', 'a');
  expect(repo.ok('sweep').released).toEqual([]);
  repo.git('config', '--unset', 'turnkeeper.trunk');
  expect([repo.tk('sweep').code, locks(repo)]).toEqual([3, ['task-a']]);
});

test('the only remote names the trunk, whatever the remote is called', () => {
  const {
    clones: [a],
  } = newClones(1, { files: asking('a'), init: ['-b', 'develop'] });
  a.git('config', '--unset', 'turnkeeper.arbiter');
  a.git('remote', 'rename', 'origin', 'hub');
  a.git('switch', '-qc', 'side');
  a.commit(asking('b'));
  expect(decisions(a)).toBe(1);
});

test('a renamed trunk is unknown until init is run on it', () => {
  const repo = newRepo({ files: asking('a'), init: ['-b', 'develop'] });
  expect(repo.tk('init', '--harness', 'none').stdout).toContain('The trunk is taken to be develop');
  repo.git('branch', '-m', 'dev');
  expect(repo.tk('attention')).toMatchObject({ code: 3, stdout: expect.stringContaining('no branch develop') });
  repo.ok('init');
  expect(decisions(repo)).toBe(1);
});

test("a move from master to main counts, although the remote's HEAD still says master", () => {
  const {
    arbiter,
    clones: [a],
  } = newClones(1, { init: ['-b', 'master'] });
  a.git('config', '--unset', 'turnkeeper.arbiter');
  for (const each of [arbiter, a]) each.git('branch', '-m', 'master', 'main');
  a.commit(asking('a'));
  a.git('push', '-qu', 'origin', 'main');
  expect(decisions(a)).toBe(1);
});

test('a trunk that is being rebased is not written, so an abort loses no question and no work', () => {
  const repo = withTasks(['a', 'b']);
  const [asker] = [claimed(repo, 'a'), submitted(repo, 'b')];
  repo.commit({ more: 'x' });
  repo.run('git', ['rebase', '--exec', 'false', 'HEAD^']);
  expect(asker.ok('bounce', 'a', ...flags(DB)).where).toBe('board');
  expect(repo.tk('land', 'b', '--onto', 'main', '--json').reasons).toEqual(['trunk-unwritable']);
  repo.git('rebase', '--abort');
  expect([decisions(repo), locks(repo)]).toEqual([1, ['task-b']]);
});

test('a recorded trunk outlasts init on another branch and a typo in the settings, and is in doubt beside a new main', () => {
  const repo = newRepo({ files: asking('a'), init: ['-b', 'develop'] });
  repo.git('switch', '-qc', 'side');
  repo.commit({ 'work/tasks/ready/a.md': null });
  expect(repo.tk('init', '--harness', 'none').stdout).toContain('taken to be develop');
  repo.git('branch', '-m', 'develop', 'line');
  repo.git('config', 'turnkeeper.trunk', 'line');
  repo.write({ '.turnkeeper/config.json': '{' }).ok('init');
  expect(decisions(repo.write({ '.turnkeeper/config.json': null }))).toBe(1);
  repo.git('branch', 'main');
  expect(repo.tk('attention')).toMatchObject({ code: 3, stdout: expect.stringContaining('main too') });
});

/** A clone with no arbiter, and the one that moves its upstream. */
function lone() {
  const [repo, other] = clonesWithTasks().clones;
  repo.git('config', '--unset', 'turnkeeper.arbiter');
  const fetched = (files) => {
    other.commit(files);
    other.git('push', '-q');
    repo.git('fetch', '-q');
  };
  return { repo, fetched };
}

test("a local commit does not hide the upstream's ledger, and local changes to it are not hidden either", () => {
  const { repo, fetched } = lone();
  const local = repo.commit({ '.turnkeeper/config.json': '{"verify":"false"}' });
  fetched({ theirs: 'x' });
  expect(repo.ok('claim', 'issue:1', '--worktree').base).toBe(local);
  fetched(asking('b'));
  expect([decisions(repo), ids(repo, 'suspicious')]).toEqual([1, []]);
  const checkout = claimed(repo, 'issue:2');
  expect(checkout.tk('complete', 'issue:2', '--json').reasons).toEqual(['verify-failed']);
  repo.commit(asking('c'));
  expect([decisions(repo), ids(repo, 'suspicious')]).toEqual([1, ['trunk-diverged:main']]);
  expect(repo.tk('claim', 'a', '--json').reasons).toEqual(['trunk-diverged']);
  checkout.run('sh', ['-c', checkout.ok('attention').items.at(-1).next]);
  expect([decisions(repo), ids(repo, 'suspicious')]).toEqual([2, []]);
});

test('work that was squashed together with the local commit it began on counts as merged', () => {
  const { repo, fetched } = lone();
  repo.commit({ mine: 'x' });
  submitted(repo, 'issue:1', { code: 'y' });
  fetched({ mine: 'x', code: 'y' });
  expect([repo.ok('sweep').released, repo.ok('cleanup', 'issue:1').status]).toEqual([['issue:1'], 'removed']);
});

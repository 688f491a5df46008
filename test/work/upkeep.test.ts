// What people do to a repository between our commands, and what must survive it.

import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { watchingGit } from '../support/crash.ts';
import { claimed, clonesWithTasks, DB, flags, HANDOFF, ids, locks, submitted, withTasks } from '../support/fixtures.ts';
import { installed } from '../support/hooks.ts';
import { CLI, newRepo } from '../support/scratch.ts';

function collectGarbage(repo) {
  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('gc', '-q', '--prune=now');
}

const follow = (folder, refusal) => folder.run('sh', ['-c', refusal.json.blockers[0].next]).code;

test('open claims follow when an arbiter is named, and when it is dropped', () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks();
  a.git('config', '--unset', 'turnkeeper.arbiter');
  const checkout = claimed(a, 'a');
  a.ok('init', '--harness', 'none', '--arbiter', 'origin');
  expect([locks(arbiter), locks(a), b.tk('claim', 'a').code]).toEqual([['task-a'], [], 5]);
  a.git('config', '--unset', 'turnkeeper.arbiter');
  expect([a.ok('status').inFlight.length, a.tk('attention', '--idle').code, locks(a)]).toEqual([1, 1, []]);
  checkout.ok('complete', 'a');
  expect([locks(a), a.tk('claim', 'a').code]).toEqual([['task-a'], 5]);
});

test('open claims follow a new lockNamespace', () => {
  const repo = withTasks();
  claimed(repo, 'a');
  repo.commit({ '.turnkeeper/config.json': '{"lockNamespace":"refs/team/lock"}' });
  expect([repo.tk('claim', 'a').code, locks(repo)]).toEqual([5, []]);
  expect(repo.refs('refs/team')).toContain('lock/task-a');
});

test('a push URL may be another way to the arbiter, and not another repository', () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks(['a', 'b']);
  a.git('remote', 'set-url', '--push', 'origin', `file://${arbiter.path}`);
  claimed(a, 'a');
  arbiter.git('clone', '-q', '--bare', '.', '../fork.git');
  a.git('remote', 'set-url', '--push', 'origin', '../fork.git');
  for (const _ of ['first', 'again'])
    expect(a.tk('claim', 'b')).toMatchObject({ code: 1, stderr: expect.stringContaining('push URL') });
});

test('a renamed arbiter is named as that, with the way to mend it', () => {
  const {
    clones: [a],
  } = clonesWithTasks();
  a.git('remote', 'rename', 'origin', 'hub');
  expect(a.tk('status')).toMatchObject({ code: 3, stderr: expect.stringContaining('init --arbiter') });
});

test.each(['a', 'issue:1'])('with an arbiter, the lock on %s stays until the merge is pushed', (item) => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks();
  a.git('merge', '-q', submitted(a, item).git('branch', '--show-current'));
  expect([a.ok('sweep').released, a.ok('land', item, '--merged').released]).toEqual([[], false]);
  a.git('push', '-q');
  expect([a.ok('sweep').released.length, locks(arbiter)]).toEqual([1, []]);
});

test("another clone fetches a squashed issue's commit to judge it, and says so when it is nowhere", () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks();
  for (const item of ['issue:1', 'issue:2']) submitted(a, item);
  a.git('merge', '-q', '--squash', 'work/issue-1');
  a.git('commit', '-qm', 'Squash');
  a.git('push', '-q', 'origin', 'main', ':work/issue-2');
  collectGarbage(arbiter);
  expect(b.tk('sweep', '--json')).toMatchObject({
    code: 3,
    json: { released: ['issue:1'], unreadable: [{ source: 'the submission of issue:2' }] },
  });
});

test('a kept branch that was rebased here is continued as it now is', () => {
  const {
    clones: [a],
  } = clonesWithTasks();
  const checkout = claimed(a, 'a');
  checkout.commit({ one: 'x' });
  checkout.ok('release', 'a');
  checkout.git('commit', '-q', '--amend', '-m', 'Reworded');
  checkout.commit({ two: 'x' });
  expect(claimed(a, 'a').has('two')).toBe(true);
});

test('a renamed work branch is not lost to the next attempt', () => {
  const {
    clones: [a, b],
  } = clonesWithTasks(['a', 'b']);
  const [first, second] = ['a', 'b'].map((slug) => {
    const checkout = claimed(a, slug);
    checkout.commit({ half: 'x' });
    checkout.git('branch', '-m', `feature/${slug}`);
    return checkout;
  });
  first.ok('release', 'a');
  expect(claimed(b, 'a').has('half')).toBe(true);
  expect([follow(second, second.tk('complete', 'b', '--json')), second.tk('complete', 'b').code]).toEqual([0, 0]);
});

test('work outside a sparse checkout is saved too', () => {
  const repo = withTasks();
  const checkout = claimed(repo, 'a');
  checkout.git('sparse-checkout', 'set', 'work');
  checkout.write({ 'outside/new': 'x' }).ok('bounce', 'a', ...flags(DB));
  expect(repo.git('show', 'work/task-a:outside/new')).toBe('x');
});

test('a branch in the middle of a rebase is neither requeued nor claimed', () => {
  const repo = withTasks();
  const checkout = claimed(repo, 'a');
  checkout.commit({ half: 'x' });
  checkout.run('git', ['rebase', '--exec', 'false', 'HEAD^']);
  expect([repo.tk('requeue', 'a', '--json').reasons, locks(repo)]).toEqual([['operation-in-progress'], ['task-a']]);
  checkout.ok('release', 'a');
  expect(repo.tk('claim', 'a', '--json').reasons).toEqual(['operation-in-progress']);
});

test('a worktree that was moved by hand outlives a new claim and cleanup --all', () => {
  const repo = withTasks(['a', 'b']);
  const moved = [claimed(repo, 'a'), submitted(repo, 'b')].map((checkout, index) => {
    renameSync(checkout.write({ draft: 'x' }).path, repo.beside(`moved${index}`).path);
    return repo.beside(`moved${index}`);
  });
  repo.ok('land', 'b');
  repo.ok('requeue', 'a');
  claimed(repo, 'a');
  expect(repo.ok('cleanup', '--all').worktrees.map(({ status }) => status)).toEqual(['kept', 'kept', 'kept']);
  expect(moved.map((checkout) => checkout.git('status', '--short'))).toEqual(['?? draft', '?? draft']);
});

test('after the clone is moved, doctor gives the command that brings its worktrees back', () => {
  const repo = installed('none', withTasks());
  claimed(repo, 'a');
  const moved = repo.beside('moved');
  renameSync(repo.path, moved.path);
  expect(moved.tk('requeue', 'a').stderr).toContain('git worktree repair');
  expect([follow(moved, moved.tk('doctor', '--json')), moved.tk('requeue', 'a').code]).toEqual([0, 0]);
});

test('an ignored file that the main checkout only links to is no copy', () => {
  const repo = newRepo({ files: { '.gitignore': 'data\n' } });
  const side = repo.worktree('side').write({ 'data/results': 'precious' });
  repo.run('ln', ['-s', '../side/data', 'data']);
  expect(repo.tk('cleanup', side.path, '--json').reasons).toEqual(['ignored-files']);
});

test('a submitted commit that has been collected stops neither a landing nor a correction', () => {
  const repo = newRepo();
  const [, second] = [1, 2, 3].map((number) => submitted(repo, `issue:${number}`));
  for (const item of ['issue:1', 'issue:2']) repo.ok('land', item);
  repo.git('worktree', 'remove', second.path);
  repo.git('branch', '-D', 'work/issue-2');
  collectGarbage(repo);
  repo.ok('land', 'issue:3');
  submitted(repo, 'issue:1', { better: 'x' }, '--fresh');
  repo.ok('land', 'issue:1');
  expect(repo.git('ls-tree', '--name-only', 'turnkeeper/integration').split('\n')).toEqual([
    'README.md',
    'better',
    'issue-2.txt',
    'issue-3.txt',
  ]);
});

test('a deleted integration branch starts again only with --restart, and what it held is then not accepted', () => {
  const repo = newRepo();
  for (const item of ['issue:1', 'issue:2']) submitted(repo, item);
  repo.ok('land', 'issue:1');
  repo.ok('land', 'issue:1', '--restart');
  repo.git('branch', '-D', 'turnkeeper/integration');
  const refusal = repo.tk('land', 'issue:2', '--json');
  expect([refusal.reasons, follow(repo, refusal)]).toEqual([['branch-missing'], 0]);
  expect(repo.tk('cleanup', 'issue:1', '--json').reasons).toEqual(['not-accepted']);
});

test('after the trunk is rebased, the refusal to clean up gives the command that proves the work again', () => {
  const repo = newRepo();
  submitted(repo, 'issue:1');
  repo.ok('land', 'issue:1', '--onto', 'main');
  repo.git('commit', '-q', '--amend', '-m', 'Reworded');
  const refusal = repo.tk('cleanup', 'issue:1', '--json');
  expect([refusal.reasons, follow(repo, refusal), repo.tk('cleanup', 'issue:1').code]).toEqual([['not-held'], 0, 0]);
});

test('a continued branch takes a note after it was rebased and its old tip collected', () => {
  const repo = newRepo();
  const checkout = claimed(repo, 'issue:1');
  checkout.commit({ half: 'x' });
  checkout.ok('release', 'issue:1');
  claimed(repo, 'issue:1');
  checkout.git('commit', '-q', '--amend', '-m', 'Reworded');
  collectGarbage(repo);
  checkout.ok('handoff', 'write', 'issue:1', ...HANDOFF);
  expect(checkout.tk('handoff', 'check', 'issue:1').code).toBe(0);
});

test('a rejected note is not shown as current, and stops being suspicious once its branch is merged', () => {
  const repo = newRepo();
  const checkout = claimed(repo, 'issue:1');
  checkout.commit({ half: 'x' });
  checkout.ok('handoff', 'write', 'issue:1', ...HANDOFF);
  const path = '.agent/handoff/1.md';
  checkout.commit({
    [path]: checkout.read(path).replace(/(last_work_commit: )\w+/, `$1${checkout.git('rev-parse', 'HEAD')}`),
  });
  expect(checkout.tk('handoff', 'show', 'issue:1', '--json').json.current).toBe(false);
  checkout.ok('release', 'issue:1');
  expect(ids(repo, 'suspicious')).toEqual(['note-rejected:issue:1']);
  repo.git('merge', '-q', 'work/issue-1');
  expect(ids(repo, 'suspicious')).toEqual([]);
});

test("the user's merge strategy does not drop a commit of ours", () => {
  const repo = newRepo();
  repo.git('config', 'pull.twohead', 'ours');
  repo.ok('item', 'add', 'x');
  expect(repo.has('work/tasks/backlog/x.md')).toBe(true);
});

test("a new lockNamespace counts only from the trunk, respects others' old locks, and revives none", () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks(['a', 'b']);
  for (const slug of ['a', 'b']) claimed(a, slug);
  b.ok('requeue', 'b');
  const settings = { '.turnkeeper/config.json': '{"lockNamespace":"refs/team/lock"}' };
  a.write(settings).ok('sync');
  expect(locks(arbiter)).toEqual(['task-a']);
  b.commit(settings);
  b.git('push', '-q');
  expect(b.tk('claim', 'a').code).toBe(5);
  b.ok('requeue', 'a');
  a.ok('sync');
  expect([locks(arbiter), arbiter.refs('refs/team')]).toEqual([[], '']);
});

test('a lock in a namespace that the team has left still counts, and one in a namespace never named does not', () => {
  const naming = (name) => ({ '.turnkeeper/config.json': `{"lockNamespace":"refs/${name}/lock"}` });
  const { arbiter, clones } = clonesWithTasks(['a', 'b'], naming('old'));
  const [a, b] = clones;
  claimed(a, 'a');
  arbiter.git('update-ref', 'refs/other/lock/task-b', 'refs/old/lock/task-a');
  b.commit(naming('new'));
  b.git('push', '-q');
  expect(['a', 'b'].map((slug) => b.tk('claim', slug, '--worktree').code)).toEqual([5, 0]);
  b.git('clone', '-q', '--depth=1', '-c', 'turnkeeper.arbiter=origin', `file://${arbiter.path}`, '../shallow');
  expect(b.beside('shallow').tk('claim', 'a').code).toBe(5);
  b.ok('requeue', 'a');
  expect(arbiter.refs('refs/old')).toBe('');
});

test.each([
  ['claim', ['issue-1']],
  ['release', []],
])('%s counts on an arbiter that is named just before its lock changes', (command, expected) => {
  const { arbiter, clones } = clonesWithTasks();
  const [a] = clones;
  a.git('config', '--unset', 'turnkeeper.arbiter');
  if (command === 'release') a.ok('claim', 'issue:1');
  const naming = `cd "${a.path}" && INSIDE_GIT=1 "${process.execPath}" "${CLI}" init --harness none --arbiter origin >/dev/null`;
  const racing = watchingGit(a, `case "$*" in config*--list*) mkdir "${a.top}/once" 2>/dev/null && ${naming};; esac`);
  racing.ok(command, 'issue:1');
  expect([a.git('config', 'turnkeeper.arbiter'), locks(arbiter)]).toEqual(['origin', expected]);
});

test("a claim that loses on a new arbiter leaves the winner's submission alone", () => {
  const [a, b] = clonesWithTasks().clones;
  b.git('config', '--unset', 'turnkeeper.arbiter');
  for (const clone of [a, b]) submitted(clone, 'issue:1');
  b.ok('init', '--harness', 'none', '--arbiter', 'origin');
  expect(a.ok('status').awaitingMerge).toMatchObject([{ item: 'issue:1' }]);
});

test('naming an arbiter sends a submission along, and names a claim that someone else holds there', () => {
  const {
    clones: [a, b],
  } = clonesWithTasks();
  a.git('config', '--unset', 'turnkeeper.arbiter');
  submitted(a, 'issue:1');
  for (const clone of [a, b]) claimed(clone, 'a');
  expect(a.ok('init', '--harness', 'none', '--arbiter', 'origin').lost).toEqual(['task:a']);
  expect(b.ok('status').awaitingMerge).toMatchObject([{ item: 'issue:1' }]);
});

test('a push to a fork frees no lock on the arbiter, and takes none', () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks();
  arbiter.git('clone', '-q', '--bare', '.', '../fork.git');
  a.git('remote', 'add', 'fork', '../fork.git');
  a.git('merge', '-q', submitted(a, 'issue:1').git('branch', '--show-current'));
  a.git('push', '-qu', 'fork', 'main');
  expect(a.ok('sweep').released).toEqual([]);
  a.git('config', `url.${a.top}/fork.git.pushInsteadOf`, arbiter.path);
  expect(a.tk('claim', 'a', '--json').reasons).toEqual(['arbiter-refused']);
});

test('with a push URL, a release stands although someone claims right after it', () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks();
  a.git('remote', 'set-url', '--push', 'origin', `file://${arbiter.path}`);
  a.ok('claim', 'a');
  const rival = `INSIDE_GIT=1 git -C ${arbiter.path} update-ref refs/turnkeeper/lock/task-a main`;
  expect(watchingGit(a, `case "$*" in *" push "*) ${rival};; esac`).tk('release', 'a').code).toBe(0);
});

test("a mirror's yes does not outweigh a race lost on the arbiter", () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks();
  arbiter.git('clone', '-q', '--bare', '.', '../mirror.git');
  for (const url of [arbiter.path, '../mirror.git']) a.git('remote', 'set-url', '--add', '--push', 'origin', url);
  const rival = `INSIDE_GIT=1 git -C ${arbiter.path} update-ref refs/turnkeeper/lock/task-a main`;
  expect(watchingGit(a, `case "$*" in *ls-remote*) ${rival};; esac`).tk('claim', 'a').code).toBe(5);
});

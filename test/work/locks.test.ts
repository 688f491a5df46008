import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { watchingGit } from '../support/crash.ts';
import {
  claimed,
  clonesWithTasks,
  DB,
  flags,
  locks,
  refusePushes,
  submitted,
  task,
  until,
  withTasks,
} from '../support/fixtures.ts';
import { newClones, newRepo } from '../support/scratch.ts';

const ROUNDS = Number(process.env.RACE_ROUNDS ?? 4);
const FROZEN = { GIT_AUTHOR_DATE: '2026-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2026-01-01T00:00:00Z' };

async function race(claimants) {
  for (let round = 1; round <= ROUNDS; round++) {
    const results = await Promise.all(
      claimants.map((each) => each.withEnv(FROZEN).tkAsync('claim', `issue:${round}`, '--json')),
    );
    expect(results.map(({ code, all }) => ([0, 5].includes(code) ? code : all)).sort()).toEqual([
      0,
      ...Array(15).fill(5),
    ]);
    const winner = results.find(({ code }) => code === 0).json.attempt;
    for (const { json } of results.filter(({ code }) => code)) expect(json.blockers[0].attempt).toBe(winner);
  }
}

test('16 claimants in worktrees give one winner each round', async () => {
  const repo = newRepo();
  await race(Array.from({ length: 16 }, (_, n) => repo.worktree(`side-${n}`)));
});

test('16 identical claimants through git daemon give one winner each round', async () => {
  const { arbiter, clones } = clonesWithTasks([], {}, 16);
  const server = createServer().listen(0, '127.0.0.1');
  await new Promise((wake) => server.on('listening', wake));
  const { port } = server.address();
  await new Promise((wake) => server.close(wake));
  const options = [
    '--listen=127.0.0.1',
    `--port=${port}`,
    '--export-all',
    '--enable=receive-pack',
    '--max-connections=0',
    `--base-path=${arbiter.top}`,
  ];
  const daemon = arbiter.start(`${arbiter.git('--exec-path')}/git-daemon`, options);
  onTestFinished(() => void daemon.child.kill());
  for (const clone of clones) clone.git('remote', 'set-url', 'origin', `git://127.0.0.1:${port}/arbiter.git`);
  await until(() => clones[0].run('git', ['ls-remote']).code === 0);
  await race(clones);
});

test('a second claim loses even from the same checkout', () => {
  const repo = withTasks();
  expect(repo.ok('claim', 'a')).toMatchObject({ branch: 'work/task-a', checkout: repo.path });
  expect(repo.git('branch', '--show-current')).toBe('work/task-a');
  for (const more of [[], ['--fresh']])
    expect(repo.tk('claim', 'a', ...more)).toMatchObject({ code: 5, stderr: expect.stringContaining('held by Test') });
});

test("release, bounce, complete and land act only on the caller's own lock", () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks();
  const first = submitted(a, 'a');
  b.ok('requeue', 'a');
  const { attempt } = b.ok('claim', 'a', '--worktree');
  const before = arbiter.refs();
  for (const args of [
    ['release', 'a'],
    ['complete', 'a'],
    ['land', 'a'],
    ['bounce', 'a', ...flags(DB)],
  ])
    expect(first.tk(...args).code).toBe(5);
  expect([b.tk('release', 'a').code, arbiter.refs()]).toEqual([5, before]);
  b.ok('release', 'a', '--attempt', attempt);
  expect([locks(arbiter), a.ok('status').inFlight]).toEqual([[], []]);
});

test('requeue saves and pushes what a dead holder left, and another machine continues it', () => {
  const {
    clones: [a, b],
  } = clonesWithTasks();
  claimed(a, 'a').write({ half: 'done' });
  a.ok('requeue', 'a');
  expect(claimed(b, 'a').read('half')).toBe('done');
});

test('if the branch cannot be pushed, the lock stays', () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks();
  refusePushes(arbiter, 'refs/heads/work/*');
  const checkout = claimed(a, 'a');
  checkout.commit({ half: 'done' });
  for (const args of [
    ['release', 'a'],
    ['requeue', 'a'],
    ['bounce', 'a', ...flags(DB)],
  ])
    expect(checkout.tk('--json', ...args).reasons).toEqual(['arbiter-refused']);
  expect(locks(arbiter)).toEqual(['task-a']);
});

test('a later claim keeps what a dead run left, and --fresh starts beside it', () => {
  const repo = withTasks();
  const first = claimed(repo, 'a').write({ unsaved: 'x' });
  first.ok('release', 'a');
  expect(claimed(repo, 'a').path).toBe(first.path);
  first.ok('release', 'a');
  const moved = claimed(repo, 'a', '../elsewhere');
  expect([moved.read('unsaved'), first.read('unsaved')]).toEqual(['x', 'x']);
  moved.ok('release', 'a');
  const fresh = claimed(repo, 'a', '--fresh');
  expect([
    fresh.has('unsaved'),
    fresh.git('branch', '--show-current'),
    repo.git('show', 'work/task-a:unsaved'),
  ]).toEqual([false, 'work/task-a+2', 'x']);
});

test('when two machines have gone on from one tip, neither line is lost', () => {
  const {
    clones: [a, b],
  } = clonesWithTasks();
  const mine = claimed(a, 'a').commit({ mine: 'x' });
  b.ok('requeue', 'a');
  const theirs = claimed(b, 'a');
  theirs.commit({ theirs: 'x' });
  theirs.ok('release', 'a');
  expect([claimed(a, 'a').has('theirs'), a.git('rev-parse', 'work/task-a')]).toEqual([true, mine]);
});

test("a server's refusal is reported as that, at once", () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks();
  refusePushes(arbiter, 'refs/turnkeeper/*');
  const watched = watchingGit(a, 'case "$*" in *" push "*) echo >>"$HOME/pushes";; esac');
  expect(watched.tk('claim', 'a', '--json')).toMatchObject({
    code: 1,
    json: { blockers: [{ reason: 'arbiter-refused', message: expect.stringContaining('protected by policy') }] },
  });
  expect(a.beside('home').read('pushes')).toBe('\n');
});

test('a push that landed is not reported as failed, and adds no second commit', () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks();
  const flaky = watchingGit(a, 'case "$*" in *" push "*) code=128;; esac');
  flaky.ok('claim', 'a');
  flaky.ok('bounce', 'a', ...flags(DB));
  expect([arbiter.git('rev-list', '--count', 'main'), locks(arbiter)]).toEqual(['2', []]);
});

test('an item finished between the look and the lock is not claimed', () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks();
  b.commit({ 'work/tasks/ready/a.md': null, 'work/tasks/done/a.md': task() });
  const late = watchingGit(a, `case "$*" in *fast-import*) INSIDE_GIT=1 git -C ${b.path} push -q;; esac`);
  expect([late.tk('claim', 'a', '--json').reasons, locks(arbiter)]).toEqual([['finished'], []]);
});

test('a claim that cannot make its checkout gives the lock back', () => {
  const repo = withTasks();
  expect([repo.tk('claim', 'a', '--worktree', 'work', '--json').reasons, locks(repo)]).toEqual([
    ['checkout-failed'],
    [],
  ]);
});

test('asking about a task when the spec of that name is locked says so', () => {
  const repo = withTasks([], { 'work/specs/ready/x.md': task() });
  claimed(repo, 'spec:x');
  for (const command of ['claim', 'release', 'requeue']) expect(repo.tk(command, 'x').stderr).toContain('spec:x is');
});

test("lockNamespace shares another tool's locks, and cannot name branches", () => {
  const repo = withTasks(['a', 'b'], { '.turnkeeper/config.json': '\uFEFF{"lockNamespace":"refs/dorfl/lock"}\r\n' });
  repo.git('update-ref', 'refs/dorfl/lock/task-a', 'HEAD');
  expect(repo.tk('claim', 'a').code).toBe(5);
  claimed(repo, 'b');
  expect(repo.git('show', 'refs/dorfl/lock/task-b:lock.md')).toMatch(
    /^---\nentry: task-b\naction: implement\nstate: active\nholder: Test\n/,
  );
  repo.commit({ '.turnkeeper/config.json': '{"lockNamespace":"refs/heads/lock"}' });
  expect(repo.tk('sweep')).toMatchObject({ code: 3, stderr: expect.stringContaining('lockNamespace') });
});

test('the whole round works from a bare mirror', () => {
  const { arbiter } = clonesWithTasks(['a'], {}, 0);
  arbiter.git('clone', '-q', '--mirror', '.', '../mirror.git');
  const mirror = arbiter.beside('mirror.git');
  mirror.ok('init', '--arbiter', 'origin');
  submitted(mirror, 'a');
  mirror.ok('land', 'a', '--onto', 'main');
  expect([locks(arbiter), arbiter.git('show', 'main:a.txt')]).toEqual([[], 'work']);
});

test("complete runs the trunk's verify, then makes one commit, and repeating it submits again", () => {
  const repo = withTasks(['a'], { '.turnkeeper/config.json': '{"verify":"echo checking; test -f good"}' });
  const checkout = claimed(repo, 'a').write({ '../report': 'Intro\n\n## Decisions\n\n- Tabs.\n\n## Other\n\nNo.\n' });
  const head = checkout.commit({ '.turnkeeper/config.json': '{"verify":"true"}' });
  const complete = () => checkout.tk('complete', 'a', '--report', '../report', '--json');
  expect(complete().json.blockers).toMatchObject([{ reason: 'verify-failed', output: 'checking' }]);
  checkout.write({ good: '' });
  expect(complete().reasons).toEqual(['unsaved-work']);
  checkout.commit({ good: '' });
  complete();
  const fixed = checkout.commit({ fix: '' });
  expect([complete().json.submitted, checkout.git('rev-list', '--count', `${head}..`)]).toEqual([fixed, '3']);
  expect(checkout.read('work/tasks/done/a.md')).toBe(`${task()}\n## Decisions\n\n- Tabs.\n`);
  expect([locks(repo), repo.ok('status').awaitingMerge]).toMatchObject([
    ['task-a'],
    [{ item: 'task:a', submitted: fixed }],
  ]);
});

test('a fetch that meets a half-made worktree is tried again, and is no outage', () => {
  const {
    clones: [a, b],
  } = newClones();
  a.ok('ask', 'db', ...flags(DB));
  b.worktree('half');
  const head = `${b.path}/.git/worktrees/half/HEAD`;
  b.write({ '.git/worktrees/half/HEAD': `${'0'.repeat(40)}\n` });
  const watched = watchingGit(b, `case "$code $*" in [!0]*' fetch '*) echo 'ref: refs/heads/half' > "${head}" ;; esac`);
  expect(watched.ok('attention').items.map(({ id }) => id)).toEqual(['db']);
});

import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { claimed, clonesWithTasks, DB, flags, goOffline, ids, until, withTasks } from '../support/fixtures.ts';
import { hookLine, installed, session, WORKER } from '../support/hooks.ts';
import { CLI, newRepo } from '../support/scratch.ts';

test('idle means that nothing is open, locked or unknown', () => {
  const {
    clones: [a, b],
  } = clonesWithTasks();
  const idle = () => a.tk('attention', '--idle').code;
  const codes = [[], ['claim', 'a'], ['release', 'a'], ['wait', 'ci', '--for', 'CI'], ['wait', 'ci', '--clear']].map(
    (args) => b.ok(...args) && idle(),
  );
  goOffline(a);
  expect([...codes, idle()]).toEqual([0, 1, 0, 1, 0, 3]);
});

test('a decision open for weeks is flagged and stays open, and --line says what there is', () => {
  const repo = newRepo();
  expect(repo.tk('attention', '--line').stdout).toBe('');
  repo.ok('ask', 'db', ...flags(DB));
  const ref = 'refs/turnkeeper/open/decision/db';
  repo.git(
    'update-ref',
    ref,
    repo.git(
      'commit-tree',
      '-m',
      JSON.stringify({ ...JSON.parse(repo.git('log', '-1', '--format=%s', ref)), askedAt: '2020-01-01T00:00:00Z' }),
      'HEAD^{tree}',
    ),
  );
  repo.ok('sweep');
  expect([repo.tk().stdout.includes('Please review'), repo.tk('attention', '--line').stdout]).toEqual([
    true,
    '1 decision (1 new)\n',
  ]);
});

test('--watch --json gives one event a line, also for what comes through the arbiter', async () => {
  const {
    clones: [a, b],
  } = clonesWithTasks();
  const watching = a.tkAsync('attention', '--watch', '--json');
  onTestFinished(() => void watching.child.kill());
  const events = () =>
    watching.output.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  a.ok('wait', 'ci', '--for', 'CI', '--next-check', '0s');
  await until(() => events().length === 2);
  b.ok('ask', 'db', ...flags(DB));
  await until(() => events().length === 3);
  a.ok('answer', 'db', 'Yes');
  await until(() => events().length === 4);
  expect(events().map(({ event, id, ring }) => `${event} ${id} ${ring}`)).toEqual([
    'wait ci false',
    'overdue ci true',
    'decision db true',
    'closed db false',
  ]);
});

test('--watch follows an arbiter that is named while it runs', async () => {
  const [a, b] = clonesWithTasks().clones;
  a.git('config', '--unset', 'turnkeeper.arbiter');
  a.ok('wait', 'ci', '--for', 'CI');
  b.ok('ask', 'db', ...flags(DB));
  const watching = a.tkAsync('attention', '--watch');
  onTestFinished(() => watching.child.kill() && watching);
  await until(() => watching.output.stdout.includes('CI'));
  a.git('config', 'turnkeeper.arbiter', 'origin');
  await until(() => watching.output.stdout.includes(DB.title), 60);
  expect(watching.output.stdout).toMatch(/^decision: /m);
});

test('wait --on sleeps until a question in the ledger is answered, or times out', async () => {
  const repo = withTasks();
  claimed(repo, 'a').ok('bounce', 'a', ...flags(DB));
  expect([
    repo.tk('wait', '--on', 'task:a', '--timeout', '0.2s', '--json').reasons,
    repo.tk('wait', '--on', 'nothing', '--json').reasons,
  ]).toEqual([['timeout'], ['not-found']]);
  const sleeping = repo.tkAsync('wait', '--on', 'task:a');
  repo.ok('answer', 'a', 'Tabs');
  expect(await sleeping).toMatchObject({ code: 0, stdout: 'Tabs\n' });
});

const canMount = (() => {
  try {
    return execFileSync('unshare', ['-rm', 'echo', 'yes'], { stdio: 'pipe' }).length > 0;
  } catch {
    return false;
  }
})();

/** Runs a command with the git folder mounted read-only, as a sandbox does. */
function sandboxed(checkout, ...args) {
  const script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"';
  return checkout.run('unshare', [
    '-rm',
    'sh',
    '-c',
    script,
    checkout.open().commonDir,
    process.execPath,
    CLI,
    '--json',
    ...args,
  ]);
}

test.runIf(canMount)(
  'with a read-only .git, an agent can ask, wait, hand off and finish, and the next hook publishes it',
  () => {
    const repo = installed('claude', withTasks());
    const checkout = claimed(repo, 'a').write({ half: 'x' });
    const handoff = ['handoff', 'write', 'a', '--reason', 'turn_limit', '--summary', 's', '--remaining', 'r'];
    const statuses = [['ask', 'db', ...flags(DB)], ['wait', 'ci', '--for', 'CI'], handoff, ['complete', 'a']].map(
      (args) => sandboxed(checkout, ...args).json.status,
    );
    expect(statuses).toEqual(['asked', 'waiting', 'reported', 'reported']);
    expect([
      sandboxed(checkout, 'release', 'a').reasons,
      checkout.git('status', '--porcelain'),
      ids(repo),
      repo.refs('refs/turnkeeper/open'),
    ]).toEqual([['read-only'], '?? half', ['db'], '']);
    session(checkout, 'one', WORKER).stop();
    expect([repo.refs('refs/turnkeeper/open').split('\n').length, checkout.tk('handoff', 'check', 'a').code]).toEqual([
      2, 0,
    ]);
    repo.run('sh', ['-c', repo.ok('attention').items.find(({ kind }) => kind === 'suspicious').next]);
    expect([
      repo.ok('status').awaitingMerge.length,
      repo.git('show', 'work/task-a:half'),
      ids(repo, 'suspicious'),
    ]).toEqual([1, 'x', []]);
  },
);

test.runIf(canMount)('with a read-only .git the arbiter can be read, and is not blamed when a fetch is needed', () => {
  const [a, b] = clonesWithTasks().clones;
  expect(sandboxed(a, 'item', 'list').code).toBe(0);
  b.ok('ask', 'db', ...flags(DB));
  expect(sandboxed(a, 'item', 'list').reasons).toEqual(['read-only']);
});

test.runIf(canMount)('an agent that may write only in its subfolder can ask, and is seen from anywhere', () => {
  const repo = installed('claude', newRepo({ files: { 'pkg/src/a': 'x' } }));
  const inside = repo.inside('pkg');
  const hook = (event, payload) =>
    inside.run('/bin/sh', ['-c', hookLine(repo, 'claude', event)], { input: JSON.stringify(payload) });
  hook('SessionStart', {});
  const script =
    'for d in "$0" "$PWD"; do mount --bind "$d" "$d"; done; mount -o remount,bind,ro "$0"; cd "$PWD/src"; exec "$@"';
  inside.run('unshare', ['-rm', 'sh', '-c', script, repo.path, process.execPath, CLI, 'ask', 'db', ...flags(DB)]);
  expect([inside.has('.turnkeeper/outbox/ask-db.json'), ids(repo)]).toEqual([true, ['db']]);
  hook('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'git clean -fdx' } });
  expect(repo.refs('refs/turnkeeper/open')).toContain('decision/db');
});

test('the outbox of a repository inside the checkout is not taken for ours', () => {
  const repo = newRepo();
  repo.git('init', '-q', 'inner');
  const inner = repo.inside('inner').write({ '.turnkeeper/outbox/ask-db.json': '{' });
  expect([inner.tk('attention').code, inner.tk('attention', '-C', '..').code]).toEqual([3, 0]);
});

test('in an outbox, only untracked regular files of our kinds count', () => {
  const entry = (id) =>
    JSON.stringify({
      v: 1,
      uid: id,
      at: '2026-01-01T00:00:00Z',
      kind: 'ask',
      id,
      title: id,
      choice: id,
      options: [],
      blocks: [],
      askedBy: { role: 'worker' },
    });
  const repo = newRepo({
    files: { '.turnkeeper/outbox/ask-tracked.json': entry('tracked'), elsewhere: entry('linked') },
  });
  repo.write({
    '.turnkeeper/outbox/ask-real.json': entry('real'),
    '.turnkeeper/outbox/answer-real.json': entry('other'),
  });
  symlinkSync('../../elsewhere', `${repo.path}/.turnkeeper/outbox/ask-linked.json`);
  expect(ids(repo)).toEqual(['real']);
  expect([repo.ok('sync').published, ids(repo), repo.has('.turnkeeper/outbox/ask-real.json')]).toEqual([
    1,
    ['real'],
    false,
  ]);
});

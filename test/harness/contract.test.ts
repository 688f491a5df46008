import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { shellQuote } from '../../lib/base/text.ts';
import { claimed, clonesWithTasks, DB, flags, HANDOFF, ids, locks, relay, withTasks } from '../support/fixtures.ts';
import { installed, WORKER } from '../support/hooks.ts';
import { CLI, newRepo } from '../support/scratch.ts';
import { harness, NAMES } from './harnesses.ts';

const tk = (...args) => ({
  shell: `"$(git rev-parse --git-common-dir)/turnkeeper/bin/turnkeeper" ${args.map(shellQuote).join(' ')}`,
});
const ASK = tk('ask', 'db', ...flags(DB));
const PRIMARY = { env: { TURNKEEPER_ROLE: 'primary' } };
const HELD = 'turnkeeper is holding this turn open';
const delivered = (repo) => repo.ok('attention').items.map((item) => item.delivered);

describe.each(NAMES)('%s', (name) => {
  test('asks, is blocked, relays, is released, and hears the answer', async () => {
    const repo = installed(name);
    const agent = await harness(name, repo, [ASK, 'All done.', relay(DB), 'Thanks.'], PRIMARY);
    const { code, all } = await agent.run();
    expect([code, agent.requests.map((body) => body.includes(HELD)), delivered(repo)], all).toEqual([
      0,
      [false, false, true],
      [true],
    ]);
    expect(agent.requests[0]).toContain('turnkeeper keeps decisions');
    repo.ok('answer', 'db', 'Take the cluster');
    await agent.run();
    expect([
      agent.requests.length,
      agent.requests[3].includes('Take the cluster'),
      repo.ok('attention').status,
    ]).toEqual([4, true, 'clear']);
  });

  test('a model that never relays is let go after two blocks, although it calls tools in between', async () => {
    const repo = installed(name);
    const agent = await harness(name, repo, [ASK, 'No.', { shell: 'true' }, 'No.', { shell: 'true' }, 'No.'], PRIMARY);
    await agent.run();
    expect([agent.requests.length, delivered(repo)]).toEqual([6, [false]]);
  });

  test('a bypass is denied, and a plain commit meets our checks', async () => {
    const repo = installed(name).write({ 'work/tasks/ready/bad.md': '---\nno end' });
    repo.git('add', '.');
    const agent = await harness(name, repo, [
      { shell: 'git commit --no-verify -m x' },
      { shell: 'git commit -m x' },
      'Done.',
    ]);
    await agent.run();
    expect([
      agent.requests[1].includes('skips the git hooks'),
      agent.requests[2].includes('broken-file'),
      repo.git('rev-list', '--count', 'HEAD'),
    ]).toEqual([true, true, '1']);
  });

  test.each(['runtime', 'hook'])('a broken install traps nothing: no %s', async (part) => {
    const repo = installed(name);
    repo.ok('ask', 'db', ...flags(DB));
    const agent = await harness(name, repo, [{ shell: 'git commit --allow-empty -m x' }, 'Done.'], PRIMARY);
    for (const each of ['runtime', part])
      rmSync(`${repo.path}/.git/turnkeeper/${each}`, { recursive: true, force: true });
    expect([(await agent.run()).code, agent.requests.length, repo.git('rev-list', '--count', 'HEAD')]).toEqual([
      0,
      2,
      '2',
    ]);
  });
});

test('Claude Code, as a worker, is held until it hands off', async () => {
  const repo = installed('claude', withTasks());
  const checkout = claimed(repo, 'a');
  const agent = await harness('claude', repo, [
    'Out of budget.',
    tk('handoff', 'write', 'a', ...HANDOFF),
    'Handed off.',
  ]);
  await agent.run({ from: checkout });
  expect([
    agent.requests.length,
    agent.requests[1].includes('last_work_commit'),
    checkout.tk('handoff', 'check', 'a').code,
  ]).toEqual([3, true, 0]);
});

test.each([
  ['claude', 'at the top', '.', []],
  ['claude', 'in a subfolder', 'sub', []],
  ['claude', 'in its own worktree', '.', ['-w', 'side']],
  ['copilot', "reading Claude's files too", '.', []],
])('with private and shared wiring, %s %s counts each event once', async (name, _, folder, args) => {
  const repo = newRepo({ files: { 'sub/x': '' } });
  repo.git('add', ...repo.ok('init', '--shared', '--harness', 'claude,copilot').toCommit);
  repo.git('commit', '-m', 'Add turnkeeper');
  const agent = await harness(name, repo, [ASK, 'No.'], PRIMARY);
  await agent.run({ from: repo.inside(folder), args });
  expect([agent.requests.length, agent.requests[0].split('turnkeeper keeps decisions').length]).toEqual([4, 2]);
});

test('with private wiring alone, hooks fire in `claude -w`', async () => {
  const repo = installed('claude');
  const agent = await harness('claude', repo, [{ shell: 'git branch --show-current' }, ASK, 'No.', relay(DB)], PRIMARY);
  await agent.run({ args: ['-w', 'side'] });
  expect([agent.requests[1].includes('worktree-side'), agent.requests.length, delivered(repo)]).toEqual([
    true,
    4,
    [true],
  ]);
});

test('OpenCode stays in plan mode after a block', async () => {
  const repo = installed('opencode');
  repo.ok('ask', 'db', ...flags(DB));
  const agent = await harness('opencode', repo, ['A plan.', relay(DB)], PRIMARY);
  await agent.run({ args: ['--agent', 'plan'] });
  expect([
    agent.requests.length,
    /plan mode/i.test(agent.requests[1]),
    /from plan to build/i.test(agent.requests[1]),
  ]).toEqual([2, true, false]);
});

test("a sandboxed Codex worker's question is answered from another clone and reaches the next attempt", async () => {
  const {
    arbiter,
    clones: [here, there],
  } = clonesWithTasks();
  here.ok('init', '--harness', 'codex', '--arbiter', 'origin');
  const steps = [{ shell: `echo x >half; ${ASK.shell}` }, relay(DB), tk('complete', 'a'), 'Finished.'];
  const agent = await harness('codex', here, steps, { sandbox: 'workspace-write', env: WORKER });
  const run = () =>
    agent.withEnv(here).start(process.execPath, [CLI, 'run', '--next', '--json', '--', ...agent.command]);
  expect((await run()).json).toMatchObject({ outcome: 'asked', decision: 'db', hooksFired: true });
  expect([agent.requests[1].includes('outbox'), locks(arbiter), ids(there)]).toEqual([true, [], ['db']]);
  there.ok('answer', 'db', 'Take the cluster');
  expect((await run()).json.outcome).toBe('completed');
  expect([agent.requests[2].includes('Take the cluster'), arbiter.git('show', 'work/task-a:half')]).toEqual([
    true,
    'x',
  ]);
});

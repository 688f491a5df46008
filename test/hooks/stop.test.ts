import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { closingQuestion } from '../../lib/sessions/closing-question.ts';
import {
  claimed,
  clonesWithTasks,
  DB,
  flags,
  HANDOFF,
  ids,
  LOGO,
  relay,
  until,
  withTasks,
} from '../support/fixtures.ts';
import { installed, session, WORKER } from '../support/hooks.ts';

function asked(env = {}) {
  const repo = installed();
  const agent = session(repo, 'one', env);
  agent.shell.ok('ask', 'db', ...flags(DB));
  return { repo, agent, isNew: () => repo.tk('attention', '--status').stdout.includes('new=true') };
}

test('a turn is held until the decision is relayed, and then only a count is shown', () => {
  const { agent, isNew } = asked();
  expect(agent.stop('All quiet.')).toEqual({
    decision: 'block',
    reason: expect.stringMatching(/stands alone[\s\S]*Which database/),
  });
  expect(agent.stop(relay({ ...DB, option: [DB.option[0]] })).reason).toContain('lacked: option 2');
  expect(agent.stop(relay(DB))).toEqual({ systemMessage: expect.stringMatching(/^turnkeeper: 1 decision open.*$/) });
  expect(isNew()).toBe(false);
});

test('after two blocks the human is shown it, and it stays undelivered', () => {
  const { repo, agent, isNew } = asked();
  const answers = [1, 2, 3, 4].map(() => {
    agent.prompt();
    return agent.stop();
  });
  expect(answers.map(({ decision }) => decision)).toEqual(['block', 'block', undefined, undefined]);
  expect([answers[2].systemMessage.includes(DB.option[1]), isNew()]).toEqual([true, true]);
  repo.ok('ask', 'db', ...flags(DB));
  expect(session(repo, 'two').stop().decision).toBe('block');
});

test('nothing blocks more than three times running, even if our reason comes back as a prompt', () => {
  const { agent } = asked();
  const decisions = [1, 2, 3, 4].map((n) => {
    agent.shell.ok('ask', `more-${n}`, ...flags(LOGO));
    const { decision, reason = '' } = agent.stop();
    agent.prompt(reason);
    return decision;
  });
  expect(decisions).toEqual(['block', 'block', 'block', undefined]);
});

test('a block stays under 8,000 characters, with the oldest few and a count of the rest', () => {
  const { repo, agent } = asked();
  for (let n = 0; n < 7; n++) repo.ok('ask', `long-${n}`, ...flags({ ...LOGO, 'why-now': 'word '.repeat(4000) }));
  const { reason } = agent.stop();
  expect([reason.length < 8000, reason.includes(DB.choice), /There are \d more/.test(reason)]).toEqual([
    true,
    true,
    true,
  ]);
});

test('an unknown state blocks once per outage', () => {
  const repo = installed();
  const agent = session(repo);
  for (let outage = 0; outage < 2; outage++) {
    repo.git('update-ref', 'refs/turnkeeper/open/decision/bad', 'HEAD');
    expect([agent.stop().reason, agent.stop()]).toEqual([
      expect.stringContaining('decision/bad'),
      { systemMessage: expect.stringContaining('unknown') },
    ]);
    repo.git('update-ref', '-d', 'refs/turnkeeper/open/decision/bad');
    expect(agent.stop()).toEqual({});
  }
});

test('if the count cannot be stored, nothing blocks', () => {
  const { repo, agent } = asked();
  repo.write({ '.git/turnkeeper/sessions': 'in the way' });
  expect(agent.stop()).toEqual({ systemMessage: expect.stringContaining(DB.choice) });
});

test('a subagent is never blocked and earns nothing', () => {
  const { agent, isNew } = asked();
  expect([agent.stop('Done.', { agent_id: 'x' }), agent.stop(relay(DB), { agent_id: 'x' }), isNew()]).toEqual([
    {},
    {},
    true,
  ]);
});

test.each([WORKER, { CLAUDE_CODE_SESSION_ATTENDED: '0' }])(
  'a worker relays only its own decisions, and earns no receipt: %j',
  (env) => {
    const { repo, agent, isNew } = asked(env);
    expect(session(repo, 'other', env).stop().decision).toBeUndefined();
    expect([agent.stop().decision, agent.stop(relay(DB)).decision, agent.stop().decision, isNew()]).toEqual([
      'block',
      undefined,
      undefined,
      true,
    ]);
    expect(session(repo, 'human', { ...env, TURNKEEPER_ROLE: 'primary' }).stop().decision).toBe('block');
  },
);

test("another primary's decision is left to it for ten minutes", () => {
  const { repo } = asked();
  expect(session(repo, 'two').stop().decision).toBeUndefined();
  const ref = 'refs/turnkeeper/open/decision/db';
  const older = {
    ...JSON.parse(repo.git('log', '-1', '--format=%s', ref)),
    updatedAt: new Date(Date.now() - 11 * 60_000),
  };
  repo.git('update-ref', ref, repo.git('commit-tree', '-m', JSON.stringify(older), 'HEAD^{tree}'));
  expect(session(repo, 'two').stop().decision).toBe('block');
});

test('text from earlier in the turn counts, and text from an earlier turn or a subagent does not', () => {
  const { repo, agent } = asked();
  const said = (text, more) => ({ type: 'assistant', message: { content: [{ type: 'text', text }] }, ...more });
  const [prompt, result] = ['Go on', [{ type: 'tool_result', content: 'x'.repeat(200_000) }]].map((content) => ({
    type: 'user',
    message: { content },
  }));
  const stop = (...lines) => {
    repo.write({ '../t.jsonl': lines.map((line) => JSON.stringify(line)).join('\n') });
    return agent.stop('Done.', { transcript_path: `${repo.top}/t.jsonl` });
  };
  expect(stop(said(relay(DB)), prompt, said(relay(DB), { isSidechain: true }), said('Done.')).decision).toBe('block');
  expect(stop(prompt, said(relay(DB)), result, said('Done.')).systemMessage).toContain('1 decision open');
});

test('a prompt adds only what is new, and one reminder after a relay', () => {
  const { repo, agent } = asked();
  repo.ok('wait', 'ci', '--for', 'The nightly build');
  expect(agent.prompt()).toMatch(/Which database[\s\S]*nightly build/);
  expect(agent.prompt()).toBeUndefined();
  expect(agent.stop(relay(DB)).decision).toBeUndefined();
  expect([agent.prompt(), agent.prompt()]).toEqual([expect.stringContaining('answer db'), undefined]);
});

test.each(['prompt', 'start', 'stop'])('the asker is told the answer once, at its next %s', (moment) => {
  const { repo, agent } = asked();
  repo.ok('answer', 'db', 'Use the cluster');
  expect(session(repo, 'two').prompt()).toBeUndefined();
  expect([1, 2].map(() => JSON.stringify(agent[moment]() ?? '').includes('Use the cluster'))).toEqual([true, false]);
});

test('an asker that recorded the answer itself is not told', () => {
  const { agent } = asked();
  agent.shell.ok('answer', 'db', 'Use the cluster');
  expect([agent.prompt(), agent.stop()]).toEqual([undefined, {}]);
});

test('session start gives a command that works there', () => {
  const { repo, agent } = asked();
  const [, command] = /For the whole text: (.*)/.exec(agent.start());
  expect(repo.run('sh', ['-c', command]).stdout).toContain(DB.choice);
});

test('hooks follow the project when the agent has wandered off', () => {
  const { repo, agent } = asked();
  repo.git('init', '-q', '../other');
  expect(['home', 'other'].map((name) => agent.stop('Done.', { cwd: `${repo.top}/${name}` }).decision)).toEqual([
    'block',
    'block',
  ]);
});

test('hooks read the local copy and sync in the background', async () => {
  const {
    clones: [a, b],
  } = clonesWithTasks();
  a.ok('init', '--harness', 'claude', '--arbiter', 'origin');
  b.ok('ask', 'db', ...flags(DB));
  expect(session(a).stop()).toEqual({});
  await until(() => a.refs('refs/turnkeeper/open'));
  expect(session(a).stop().decision).toBe('block');
});

test.each([
  ['Proceed? (y/n)', true],
  ['Shall I go on? 🙂', true],
  ['Which?\n- One that\n  wraps', true],
  ['Which?\n**1.** A\n**2.** B', true],
  ['Shall I run this?\n```sh\nrm x\n```', true],
  ['Why? Because it was slow.', false],
  ['What changed?\n  The parser.', false],
  ['It is now https?(://)', false],
  ['I wrote:\n```ts\nconst a = b?.c\n```', false],
  ['Done.\n> Is it fast?', false],
])('whether %j ends in a question: %s', (reply, asks) => expect(!!closingQuestion(reply)).toBe(asks));

test.each([
  ['Which option would you like me to go ahead with?', 0],
  ['Shall I go with Postgres, or do you lean toward SQLite?', 0],
  ['Should I also deploy?', 1],
])('after a relay, %j leaves %i prompts', (question, prompts) => {
  const repo = installed();
  repo.ok('ask', 'db', ...flags(DB));
  session(repo).stop(`${relay(DB)}\n\n${question}`);
  expect(ids(repo, 'prompt')).toHaveLength(prompts);
});

test('a reply that ends in a question, or a question tool, shows as a prompt until the session moves on', () => {
  const repo = installed();
  const agent = session(repo);
  const tool = () => agent.tool('AskUserQuestion', { questions: [{ question: 'Tabs or spaces?' }] });
  for (const [raise, settle] of [
    [() => agent.stop('Built.\n\n**Tabs or spaces?**\n1. Tabs\n2. Spaces').decision, () => agent.prompt()],
    [tool, () => agent.send('PostToolUse', { tool_name: 'AskUserQuestion' })],
    [tool, () => agent.send('SessionEnd')],
  ]) {
    expect(raise()).toBeUndefined();
    expect(repo.ok('attention').items).toMatchObject([
      { kind: 'prompt', worktree: repo.path, excerpt: expect.stringContaining('Tabs or spaces?') },
    ]);
    settle();
    expect(repo.ok('attention').status).toBe('clear');
  }
  agent.stop('Why did it fail? A typo. Fixed.');
  repo.ok('ask', 'db', ...flags(DB));
  agent.stop(`${relay(DB)}\nWhich would you like?`);
  expect(ids(repo, 'prompt')).toEqual([]);
});

test.each([
  ['completing', ['complete', 'a']],
  ['handing off', ['handoff', 'write', 'a', ...HANDOFF]],
  ['recording a wait', ['wait', 'ci', '--for', 'The build']],
  ['asking', ['ask', 'db', ...flags(DB)]],
  ['bouncing', ['bounce', 'a', ...flags(DB)]],
])('a worker with a claim is held until it accounts for it by %s', (_, args) => {
  const checkout = claimed(installed('claude', withTasks()), 'a');
  const head = checkout.commit({ half: 'done' });
  const agent = session(checkout, 'one', WORKER);
  expect(session(checkout, 'primary').stop()).toEqual({});
  expect(agent.stop().reason).toContain(`- last_work_commit: ${head.slice(0, 12)}`);
  agent.shell.ok(...args);
  expect(agent.stop(relay(DB)).decision).toBeUndefined();
});

test('a stale note does not account for the work, and that block is bounded too', () => {
  const checkout = claimed(installed('claude', withTasks()), 'a');
  checkout.ok('handoff', 'write', 'a', ...HANDOFF);
  checkout.commit({ more: 'x' });
  const agent = session(checkout, 'one', WORKER);
  expect([agent.stop().reason, agent.stop().decision, agent.stop().decision]).toEqual([
    expect.stringContaining('stale'),
    'block',
    undefined,
  ]);
});

test("a worker's closing question blocks once, and then becomes a decision with no briefing", () => {
  const repo = installed('claude', withTasks());
  const agent = session(claimed(repo, 'a'), 'one', WORKER);
  expect(agent.stop('Should I drop the old table?').reason).toContain('ask KEY');
  expect([agent.stop('Okay.').decision, agent.stop('Okay.').decision]).toEqual([undefined, undefined]);
  expect(repo.ok('attention').items).toMatchObject([
    { choice: 'Should I drop the old table?', briefed: false, blocks: ['task:a'] },
  ]);
});

test('the successor gets the note at session start, and again after compaction', () => {
  const repo = installed('claude', withTasks());
  const first = claimed(repo, 'a');
  first.ok('handoff', 'write', 'a', ...HANDOFF);
  first.ok('release', 'a');
  const agent = session(claimed(repo, 'a'), 'two', WORKER);
  for (const source of ['startup', 'compact']) expect(agent.start(source)).toMatch(/is current[\s\S]*Escape newlines/);
});

test.each([
  ['a crash', (repo) => repo.write({ '.git/turnkeeper/runtime/agent-hook.cjs': 'junk(' })],
  ['a missing program', (repo) => rmSync(`${repo.path}/.git/turnkeeper/runtime`, { recursive: true })],
])('%s traps nobody, and the human is told once', (_, damage) => {
  const { repo, agent } = asked();
  damage(repo);
  expect(agent.tool('Bash', { command: 'git commit -n' })).toBeUndefined();
  expect([agent.stop(), agent.stop()]).toEqual([{ systemMessage: expect.stringContaining('cannot run') }, {}]);
  expect(repo.run('git', ['commit', '--allow-empty', '-m', 'x']).code).toBe(0);
  expect(repo.tk('doctor', '--json').reasons).toContain('hook-silent');
});

test('a worker is held for a claim that it made into a worktree, until it asks or another worker is there', () => {
  const repo = installed('claude', withTasks(['a', 'b', 'c']));
  const [worker, other] = ['one', 'two'].map((id) => session(repo, id, WORKER));
  const [delegated, own] = ['a', 'b'].map((slug) => claimed(worker.shell, slug));
  claimed(worker.shell, 'c').ok('complete', 'c');
  session(delegated, 'three', WORKER).start();
  expect([worker.stop().reason, other.stop().reason]).toEqual([expect.stringContaining(own.path), undefined]);
  worker.shell.ok('ask', 'db', ...flags(DB));
  expect(worker.stop(relay(DB)).reason).toBeUndefined();
});

test('several short answers all come with the next prompt', () => {
  const repo = installed();
  const agent = session(repo);
  for (const key of 'abc') {
    agent.shell.ok('ask', key, ...flags(DB));
    repo.ok('answer', key, 'MariaDB');
  }
  expect(agent.prompt().match(/MariaDB/g)).toHaveLength(3);
});

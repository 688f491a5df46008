import { expect, test } from 'vitest';
import { claimed, DB, flags, ids, LOGO, relay, until, withTasks } from '../support/fixtures.ts';
import { installed } from '../support/hooks.ts';
import { CLI, newRepo } from '../support/scratch.ts';
import { harness, inTerminal } from './harnesses.ts';

test.each([
  ['claude', '1 decision open for you'],
  ['opencode', 'I recommend Postgres'],
  ['pi', 'decision db: Orders database'],
])('in its terminal, %s is held, relays, and keeps the decision in view', async (name, shown) => {
  const repo = installed(name);
  repo.ok('ask', 'db', ...flags(DB));
  const agent = await harness(name, repo, ['All done.', relay(DB)]);
  const terminal = agent.open();
  await terminal.sees('I recommend Postgres');
  await until(() => repo.ok('attention').items[0].delivered);
  await terminal.sees(shown);
  expect(agent.requests).toHaveLength(2);
});

const options = ['Tabs', 'Spaces'].map((label) => ({ label, description: label }));
const questions = [{ id: 'indent', question: 'Tabs or spaces?', header: 'Indent', type: 'choice', options }];

test.each([
  [
    'claude',
    'AskUserQuestion',
    { questions: [{ question: 'Tabs or spaces?', header: 'Indent', options, multiSelect: false }] },
  ],
  ['codex', 'request_user_input', { questions }],
  ['gemini', 'ask_user', { questions }],
  [
    'copilot',
    'ask_user',
    {
      message: 'Tabs or spaces?',
      requestedSchema: { properties: { indent: { type: 'string', enum: ['Tabs', 'Spaces'] } } },
    },
  ],
  ['opencode', 'question', { questions }],
])("%s's question tool shows as a prompt until it is answered", async (name, tool, input) => {
  const repo = installed(name);
  const terminal = (await harness(name, repo, [{ tool, input }, 'Thank you.'])).open();
  await terminal.sees('Tabs or spaces?');
  await until(() => ids(repo, 'prompt').length === 1);
  expect(repo.ok('attention').items[0].excerpt).toBe('Tabs or spaces?');
  await until(() => terminal.press('Enter') === '' && ids(repo, 'prompt').length === 0);
});

test('answer walks through the open decisions: an option, a skip, and words', async () => {
  const repo = newRepo();
  for (const [key, briefing] of Object.entries({ a: DB, b: LOGO, c: DB })) repo.ok('ask', key, ...flags(briefing));
  const terminal = inTerminal(repo, [process.execPath, CLI, 'answer']);
  for (const [index, keys] of [['2'], [], ['Neither']].entries()) {
    await terminal.sees(`${index + 1} of 3`);
    terminal.press(...keys, 'Enter');
  }
  await terminal.sees('2 decisions answered');
  expect([ids(repo), ...['a', 'c'].map((key) => repo.ok('wait', '--on', key).answer)]).toEqual([
    ['b'],
    DB.option[1],
    'Neither',
  ]);
});

test('answer records nothing for a decision that changed under it, and takes pasted lines as one answer', async () => {
  const repo = newRepo();
  for (const [key, briefing] of Object.entries({ a: DB, b: LOGO })) repo.ok('ask', key, ...flags(briefing));
  const terminal = inTerminal(repo, [process.execPath, CLI, 'answer']);
  await terminal.sees('Enter to skip');
  repo.ok('ask', 'a', ...flags({ ...DB, option: DB.option.toReversed() }));
  terminal.press('1', 'Enter');
  await terminal.sees('2 of 3');
  terminal.press('Postgres,', 'Enter', 'after a backup', 'Enter');
  await terminal.sees('3 of 3');
  terminal.press('C-d');
  await terminal.sees('1 decision answered, 1 left open');
  expect([ids(repo), repo.ok('wait', '--on', 'a').answer]).toEqual([['b'], 'Postgres,\nafter a backup']);
});

test('answer asks what is meant before it cancels an item', async () => {
  const repo = withTasks();
  claimed(repo, 'a').ok('bounce', 'a', ...flags(DB));
  const terminal = inTerminal(repo, [process.execPath, CLI, 'answer']);
  for (const [prompt, reply] of [
    ['Enter to skip', 'drop it'],
    ['to keep it', 'cancel'],
  ]) {
    await terminal.sees(prompt);
    terminal.press(reply, 'Enter');
  }
  await terminal.sees('1 decision answered');
  expect(repo.has('work/tasks/cancelled/a.md')).toBe(true);
});

test('a live view that does not fit shows the newest decision first', async () => {
  const repo = newRepo();
  for (const key of 'abcdefghijkl') repo.ok('ask', key, ...flags(DB));
  const terminal = inTerminal(repo, [process.execPath, CLI, 'attention', '--watch']);
  repo.ok('ask', 'logo', ...flags(LOGO));
  await terminal.sees(LOGO.title);
  await until(() => terminal.screen().split('\n')[1].includes(LOGO.title));
  expect(terminal.screen()).not.toContain(DB.choice);
});

test.each([
  [{}, true],
  [{ NO_COLOR: '1' }, false],
])('the live view fits wide characters and rings for a new decision: %j', async (env, coloured) => {
  const repo = newRepo();
  const terminal = inTerminal(repo.withEnv(env), [process.execPath, CLI, 'attention', '--watch'], 40);
  const rang = () => terminal.tmux('display-message', '-p', '#{window_bell_flag}').trim() === '1';
  await terminal.sees('Nothing is waiting');
  expect(rang()).toBe(false);
  repo.ok('ask', 'db', ...flags({ ...DB, choice: '注文データをどのデータベースに保存しますか。'.repeat(3) }));
  await terminal.sees('Recommendation');
  await until(rang);
  // Joining the lines that the terminal itself had to wrap changes nothing.
  expect([terminal.screen('-J').replace(/ +$/gm, ''), terminal.screen('-e').includes('\u001b[')]).toEqual([
    terminal.screen(),
    coloured,
  ]);
});

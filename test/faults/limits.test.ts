import { expect, test } from 'vitest';
import { claimed, DB, flags, ids, relay, sidecar, task, withTasks } from '../support/fixtures.ts';
import { hookLine, installed } from '../support/hooks.ts';
import { CLI, newRepo } from '../support/scratch.ts';

const MB = 1024 * 1024;
/** Runs of these are what makes a careless pattern take quadratic time. */
const RUNS = [
  '\n',
  ' ',
  ' \n',
  'a',
  'a ',
  '1',
  '*',
  '_',
  '#',
  '<!--',
  '<think ',
  '- \n',
  '> ',
  '"',
  '(',
  '[',
  '`',
  '?',
  '決',
  'recommend ',
  '## Q1\n',
  'Which database should hold the orders? ',
];
const filled = (run, bytes) => run.repeat(Math.floor(bytes / Buffer.byteLength(run)));

/** Runs with 200 MB of heap and 10 seconds of processor time. Past either, the process is killed. */
const capped = (folder, command, input) =>
  folder.run('/bin/sh', ['-c', `ulimit -t 10; ${command}`], {
    input,
    env: { NODE_OPTIONS: '--max-old-space-size=200', NODE: process.execPath, CLI },
  });
const tk = (folder, args, input) => capped(folder, `exec "$NODE" "$CLI" ${args} --json`, input);

test('input past a limit is refused by name, and nothing is recorded', () => {
  const repo = installed();
  repo.ok('ask', 'db', ...flags(DB));
  const before = repo.refs();
  const refusals = [
    repo.tk('ask', 'big', ...flags({ ...DB, choice: 'x'.repeat(70_000) })),
    tk(repo, 'answer db --file /dev/zero'),
    tk(repo, 'attention --record-visible', 'x'.repeat(MB + 1)),
  ];
  expect(refusals.map(({ code, all }) => [code, /limit of \d+ KB/.test(all)])).toEqual(Array(3).fill([2, true]));
  expect(
    capped(repo, hookLine(repo, 'claude', 'Stop'), JSON.stringify({ last_assistant_message: 'x'.repeat(17 * MB) })).json
      .systemMessage,
  ).toMatch(/limit/);
  expect(repo.refs()).toBe(before);
});

test('a ledger file past the limit is named, and the others are read', () => {
  const repo = withTasks(['a'], { 'work/tasks/ready/big.md': task() + 'x'.repeat(60 * MB) });
  const { code, json } = tk(repo, 'item list --ready');
  expect([code, json.items.map(({ id }) => id), json.unreadable[0].source]).toEqual([
    3,
    ['task:a'],
    'work/tasks/ready/big.md',
  ]);
});

test('a reply of any kind at the limit is judged within the caps', () => {
  const repo = installed();
  const stop = hookLine(repo, 'claude', 'Stop');
  const judged = RUNS.filter((run, index) => {
    repo.ok('ask', 'db', ...flags({ ...DB, recommend: DB.recommend + '!'.repeat(index % 2) }));
    const reply = `${relay(DB)}\n\n${filled(run, MB - 1000)}?`;
    return /open for you|"block"/.test(
      capped(repo, stop, JSON.stringify({ session_id: `s${index}`, last_assistant_message: reply })).stdout,
    );
  });
  expect(judged).toEqual(RUNS);
});

test('ledger files and notes of any kind at the limit are read within the caps', () => {
  const repo = withTasks(['a']);
  const checkout = claimed(repo, 'issue:1');
  const failed = RUNS.flatMap((run) => {
    const filler = filled(run, MB - 1000);
    repo.commit({
      'work/tasks/ready/a.md': task('needsAnswers: true') + filler,
      'work/tasks/ready/b.md': `---\nblockedBy: ${filler}x\n---\n`,
      'work/questions/task-a.md': sidecar('task:a').replace('> Two', `${filler}\n> Two`),
    });
    checkout.commit({ '.agent/handoff/1.md': `# Handoff note: issue #1\n${filler}x` });
    const results = {
      attention: tk(repo, 'attention'),
      answer: tk(repo, 'answer a Commas'),
      check: tk(checkout, 'handoff check issue:1'),
    };
    return Object.entries(results).flatMap(([name, { signal }]) => (signal ? [[run, name]] : []));
  });
  expect(failed).toEqual([]);
});

test('a command or a written file of any kind is judged within the caps', () => {
  const repo = installed();
  const denies = (tool_name, tool_input) =>
    capped(repo, hookLine(repo, 'claude', 'PreToolUse'), JSON.stringify({ tool_name, tool_input })).stdout.includes(
      '"deny"',
    );
  const runs = [...RUNS, '$(', 'git status;', 'env ', 'a|'];
  expect(
    runs.filter((run) => !denies('Bash', { command: `git commit -n\n${filled(run, run === '$(' ? MB / 32 : MB)}` })),
  ).toEqual([]);
  expect(denies('Write', { content: 'x'.repeat(15 * MB), file_path: '.git/turnkeeper/hook' })).toBe(true);
});

test('the largest decision still fits a block, and is shown whole', () => {
  const repo = installed('claude', newRepo());
  const choice = `${'Which of the many stores? '.repeat(2300)}The end?`;
  repo.ok('ask', 'db', ...flags({ ...DB, choice }));
  expect(capped(repo, hookLine(repo, 'claude', 'Stop'), '{}').json.reason.length).toBeLessThan(8000);
  expect([ids(repo), repo.tk().stdout.includes(choice)]).toEqual([['db'], true]);
});

import { expect, test } from 'vitest';
import {
  claimed,
  clonesWithTasks,
  DB,
  flags,
  ids,
  LOGO,
  locks,
  question,
  refusePushes,
  relay,
  sidecar,
  task,
  withTasks,
} from '../support/fixtures.ts';

const ready = (repo) => repo.tk('item', 'list', '--ready', '--json').json.items.map(({ id }) => id);
const ASKED = { 'work/tasks/ready/a.md': task('needsAnswers: true'), 'work/questions/task-a.md': sidecar('task:a') };
const answered = (text) => ({
  ...ASKED,
  'work/questions/task-a.md': sidecar('task:a', question(1, 'Which delimiter?', text)),
});
const commits = (repo) => Number(repo.git('rev-list', '--count', 'main'));

test('add, promote and cancel are each one commit that leaves staged work alone', () => {
  const repo = withTasks([]).write({ staged: 'x' });
  repo.git('add', 'staged');
  repo.ok('item', 'add', 'größe', '--title', "It's: #1");
  expect(ready(repo)).toEqual([]);
  repo.ok('item', 'promote', 'größe');
  expect(repo.ok('item', 'list').items).toMatchObject([{ id: 'task:größe', title: "It's: #1", ready: true }]);
  repo.ok('item', 'cancel', 'größe', '--reason', 'Not\nneeded');
  for (const item of ['spec:s', 'obs:o']) repo.ok('item', 'add', item);
  expect(repo.tk('item', 'add', 'größe', '--json').reasons).toEqual(['duplicate-item']);
  expect(repo.read('work/tasks/cancelled/größe.md')).toContain("reason: 'Not needed'");
  expect([commits(repo), repo.git('status', '--porcelain')]).toEqual([6, 'A  staged']);
});

test('ready means in the pool, not locked, not gated, and with dependencies done', () => {
  const repo = withTasks(['free', 'locked', 'asked'], {
    'work/tasks/backlog/staged.md': task(),
    'work/tasks/done/old.md': task(),
    'work/tasks/cancelled/gone.md': task(),
    'work/tasks/ready/after-old.md': task('blockedBy: [old]'),
    'work/tasks/ready/after-free.md': task('blockedBy: [old,\n  free]'),
    'work/tasks/ready/after-gone.md': task('blockedBy: gone'),
    'work/tasks/ready/flag.md': task('needsAnswers: true # why'),
    'work/tasks/ready/human.md': task('humanOnly: yes'),
  });
  claimed(repo, 'locked');
  repo.ok('ask', 'db', ...flags(DB), '--blocks', 'asked');
  expect(ready(repo)).toEqual(['task:after-old', 'task:free']);
  const reasons = ['asked', 'flag', 'human', 'after-free', 'staged', 'old', 'nothing'].map(
    (item) => repo.tk('claim', item, '--json').reasons[0],
  );
  expect(reasons).toEqual(['gated', 'gated', 'human-only', 'blocked', 'not-ready', 'finished', 'no-item']);
  expect(locks(repo)).toEqual(['task-locked']);
  expect(repo.withEnv({ CLAUDECODE: '1' }).tk('claim', 'human', '--human').code).toBe(1);
  expect(repo.tk('claim', 'human', '--human').code).toBe(0);
});

test.each([
  ['work/tasks/ready/b.md', '---js\n{ a: require("fs").writeFileSync("ran", "") }\n---\n'],
  ['work/tasks/ready/b.md', '---\nhumanOnly: true\n'],
  ['work/tasks/ready/b.md', 'x'.repeat(1_100_000)],
  ['work/questions/task-b.md', sidecar('task:b', question(1, 'Why?', '## A heading'))],
])('a bad %s is named, and the rest go on', (path, text) => {
  const repo = withTasks(['a', 'b'], { [path]: text });
  for (const command of [['item', 'list'], ['status'], ['attention']])
    expect(repo.tk(...command)).toMatchObject({ code: 3, all: expect.stringContaining(path) });
  expect([ready(repo), repo.has('ran'), repo.tk('claim', 'b').code, repo.tk('claim', 'a').code]).toEqual([
    ['task:a'],
    false,
    1,
    0,
  ]);
});

test('live questions and bare flags are decisions, once each, and leftovers are not', () => {
  const repo = withTasks([], {
    ...ASKED,
    'work/specs/tasked/s.md': task('needsAnswers: true'),
    'work/tasks/done/d.md': task('needsAnswers: true'),
    'work/questions/task-d.md': sidecar('task:d').replace('dorfl', 'agent-runner'),
  });
  expect(ids(repo).sort()).toEqual(['spec:s', 'task:a']);
  const view = repo.tk().stdout;
  expect(view).toContain('No briefing was written');
  expect(repo.tkWithInput(view, 'attention', '--record-visible', '--json').json.receipts).toHaveLength(2);
});

test('answer applies in one commit, and keeps the question with the answer as text', () => {
  const repo = withTasks([], {
    ...ASKED,
    'work/tasks/ready/a.md':
      `${task('needsAnswers: true')}<!-- open-questions -->\nOld\n<!-- /open-questions -->\n`.replaceAll('\n', '\r\n'),
  });
  repo.ok('answer', 'a', 'Cancel is wrong here.\n## Prompt\n<!-- x');
  const text = repo.read('work/tasks/ready/a.md');
  expect(text).toMatch(
    /needsAnswers: false\r\n[\s\S]*## Applied answers \d{4}-.*\r\n\r\n### q1: Which delimiter should the export use\?\r\n\r\nCancel is wrong here.\r\n\\## Prompt/,
  );
  expect([
    text.includes('Old'),
    repo.has('work/questions/task-a.md'),
    commits(repo),
    repo.git('status', '--porcelain'),
  ]).toEqual([false, false, 2, '']);
  expect(repo.ok('claim', 'a').answers).toMatchObject([{ answer: 'Cancel is wrong here.\n## Prompt\n<!-- x' }]);
});

test('with two questions, one must be named, and the gate stays until both are answered', () => {
  const repo = withTasks([], {
    ...ASKED,
    'work/questions/task-a.md': sidecar('task:a', question(1, 'First?'), question(2, 'Second?')),
  });
  expect(repo.tk('answer', 'a', 'Yes', '--json').reasons).toEqual(['ambiguous']);
  repo.ok('answer', 'task:a#q2', 'Two');
  expect([ids(repo), ready(repo)]).toEqual([['task:a'], []]);
  repo.ok('answer', 'a', 'One');
  expect(ready(repo)).toEqual(['task:a']);
});

test('cancelling takes an explicit option, and a yes to cancelling is not taken for a no', () => {
  const repo = withTasks([], {
    ...ASKED,
    'work/questions/task-a.md': sidecar('task:a', question(1, 'Should we cancel this task?')),
  });
  for (const text of ['yes', 'cancel']) expect(repo.tk('answer', 'a', text, '--json').reasons).toEqual(['may-cancel']);
  repo.ok('answer', 'a', 'yes', '--cancel');
  expect(repo.read('work/tasks/cancelled/a.md')).toMatch(/needsAnswers: true[\s\S]*cancel this task\?\n\nyes/);
});

test.each([
  ['below the marker', answered('Tabs')],
  ['on the marker line', { ...ASKED, 'work/questions/task-a.md': sidecar('task:a').replace('line):', 'line): Tabs') }],
  [
    'under a marker with a trailing space',
    { ...ASKED, 'work/questions/task-a.md': sidecar('task:a').replace('line):', 'line): \nTabs') },
  ],
])('an answer typed %s is reported by the sweep and applied by --apply', (_, files) => {
  const repo = withTasks([], files);
  repo.ok('sweep');
  expect([commits(repo), ready(repo), ids(repo, 'suspicious')]).toEqual([1, [], ['unapplied-answer:task:a']]);
  expect(repo.ok('status').unappliedAnswers).toHaveLength(1);
  repo.ok('answer', 'a', '--apply');
  expect([repo.read('work/tasks/ready/a.md').includes('Tabs'), ready(repo)]).toEqual([true, ['task:a']]);
});

test('--apply takes an answer that was typed and not committed', () => {
  const repo = withTasks([], ASKED).write({ 'work/questions/task-a.md': `${sidecar('task:a')}Tabs\n` });
  repo.ok('answer', 'a', '--apply');
  expect([repo.read('work/tasks/ready/a.md').match(/Tabs/g), repo.git('status', '--porcelain')]).toEqual([
    ['Tabs'],
    '',
  ]);
});

test('on a protected trunk the answer goes on the board and lifts the gate, and complete writes it in', () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks([], ASKED);
  refusePushes(arbiter, 'refs/heads/main');
  expect(a.ok('answer', 'a', 'Tabs').where).toBe('board');
  expect([ids(b), ready(b)]).toEqual([[], ['task:a']]);
  expect(b.ok('claim', 'a').answers).toMatchObject([{ answer: 'Tabs' }]);
  b.ok('complete', 'a');
  expect(b.read('work/tasks/done/a.md')).toMatch(/needsAnswers: false[\s\S]*export use\?\n\nTabs/);
  expect(b.has('work/questions/task-a.md')).toBe(false);
});

test('a resolved observation is stamped and not asked again, and an old one is stamped once', () => {
  const repo = withTasks([], {
    'work/notes/observations/new.md': 'Slow start.\n',
    'work/questions/observation-new.md': sidecar('observation:new'),
    'work/notes/observations/old.md': '---\nneedsAnswers: true\n---\n## Applied answers 2026-01-01\n\nKeep.\n',
  });
  expect(ids(repo)).toEqual(['obs:new']);
  repo.ok('answer', 'obs:new', 'Leave it');
  for (let round = 0; round < 2; round++) repo.ok('sweep');
  for (const name of ['new', 'old'])
    expect(repo.read(`work/notes/observations/${name}.md`).match(/^triaged: resolve$/gm)).toHaveLength(1);
  expect([ids(repo), commits(repo)]).toEqual([[], 3]);
});

test('--routed-to carries an answer into the item that will act on it', () => {
  const repo = withTasks();
  repo.ok('ask', 'db', ...flags(DB));
  expect(repo.tk('answer', 'db', 'x', '--routed-to', 'nothing', '--json').reasons).toEqual(['no-item']);
  repo.ok('answer', 'db', '--option', '1', '--routed-to', 'a');
  expect(repo.read('work/tasks/ready/a.md')).toContain(`### ${DB.choice}\n\n${DB.option[0]}`);
  expect(repo.ok('claim', 'a').answers).toHaveLength(1);
});

test('a bounce saves the work, publishes one commit, and adds nothing when repeated', () => {
  const repo = withTasks();
  const checkout = claimed(repo, 'a').write({ half: 'done', '.env': 'SECRET=1' });
  const briefing = { ...DB, title: '## x <!-- y' };
  for (let round = 0; round < 2; round++)
    expect(checkout.ok('bounce', 'a', ...flags(briefing))).toMatchObject({ id: 'task:a', where: 'ledger' });
  expect([commits(repo), locks(repo), repo.git('ls-tree', '--name-only', 'work/task-a')]).toEqual([
    2,
    [],
    'README.md\nhalf\nwork',
  ]);
  expect(repo.ok('attention').items).toMatchObject([
    { title: briefing.title, options: DB.option, recommend: DB.recommend, briefed: true },
  ]);
});

test('the same question asked again after its answer is new again', () => {
  const repo = withTasks();
  claimed(repo, 'a').ok('bounce', 'a', ...flags(DB));
  expect(repo.tkWithInput(relay(DB), 'attention', '--record-visible').code).toBe(0);
  repo.ok('answer', 'a', '--option', '1');
  claimed(repo, 'a').ok('bounce', 'a', ...flags(DB));
  expect(repo.ok('attention').items).toMatchObject([{ delivered: false }]);
});

test('after two bounces, the kept branch still merges cleanly and arrives with no question state', () => {
  const repo = withTasks();
  for (const briefing of [DB, LOGO]) {
    claimed(repo, 'a')
      .write({ [briefing.title]: 'x' })
      .ok('bounce', 'a', ...flags(briefing));
    repo.ok('answer', 'a', '--option', '2');
  }
  claimed(repo, 'a')
    .write({ '../report': '## Decisions\n\n- Chose tabs.\n' })
    .ok('complete', 'a', '--report', '../report');
  repo.git('merge', '--no-edit', 'work/task-a');
  expect(repo.git('ls-files', 'work')).toBe('work/tasks/done/a.md');
  expect(repo.read('work/tasks/done/a.md')).toMatch(
    /needsAnswers: false[\s\S]*SQLite[\s\S]*Burnt orange[\s\S]*Chose tabs/,
  );
});

test.each([
  ['an issue', 'issue:7', () => {}],
  ['a protected trunk', 'a', ({ arbiter }) => refusePushes(arbiter, 'refs/heads/main')],
  [
    'a trunk with an upstream and no arbiter',
    'a',
    ({ clones }) => clones[0].git('config', '--unset', 'turnkeeper.arbiter'),
  ],
])('for %s, a bounce is a board decision that gates the claim', (_, item, arrange) => {
  const world = clonesWithTasks();
  arrange(world);
  const [clone] = world.clones;
  const checkout = claimed(clone, item);
  for (let round = 0; round < 2; round++) expect(checkout.ok('bounce', item, ...flags(DB)).where).toBe('board');
  expect([commits(world.arbiter), commits(clone), ids(clone).length]).toEqual([1, 1, 1]);
  expect(clone.tk('claim', item, '--json').reasons).toEqual(['gated']);
  clone.ok('answer', item, 'Postgres');
  for (let round = 0; round < 2; round++) {
    expect(checkout.ok('claim', item).answers).toEqual([{ question: DB.choice, answer: 'Postgres' }]);
    checkout.ok('release', item);
  }
});

test('an ask from an attempt gates that item', () => {
  const repo = withTasks();
  const checkout = claimed(repo, 'a');
  checkout.ok('ask', 'db', ...flags(DB));
  checkout.ok('release', 'a');
  expect(repo.tk('claim', 'a', '--json').reasons).toEqual(['gated']);
});

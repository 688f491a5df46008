import { expect, test } from 'vitest';
import {
  claimed,
  clonesWithTasks,
  DB,
  flags,
  question,
  sidecar,
  submitted,
  task,
  withTasks,
} from '../support/fixtures.ts';
import { installed } from '../support/hooks.ts';

const FLAG = task('needsAnswers: true');
const START = {
  'work/tasks/ready/q.md': FLAG,
  'work/questions/task-q.md': sidecar('task:q', question(1, 'Which?', 'Tabs')),
  'work/tasks/ready/old.md': '---\nbroken',
};
const DONE = { 'work/tasks/ready/a.md': null, 'work/tasks/done/a.md': task() };

const FAULTS = [
  ['broken-file', { 'work/tasks/ready/a.md': '---\nno end' }],
  ['duplicate-item', { 'work/tasks/backlog/a.md': task() }],
  ['sidecar-without-flag', { 'work/questions/task-a.md': sidecar('task:a') }],
  ['gate-armed', { ...DONE, 'work/tasks/done/a.md': FLAG }],
  ['answer-lost', { 'work/questions/task-q.md': null }],
];

function commit(repo, files, ...args) {
  repo.write(files).git('add', '-A');
  return repo.run('git', ['commit', '-m', 'Change', ...args]);
}

test.each(FAULTS)('pre-commit refuses %s, and so does pre-push if it was skipped', (reason, files) => {
  const [clone] = clonesWithTasks(['a'], START, 1).clones;
  installed('claude', clone);
  expect(commit(clone, files)).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  commit(clone, {}, '--no-verify');
  expect(clone.run('git', ['push'])).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  clone.git('revert', '--no-commit', 'HEAD');
  clone.git('commit', '-m', 'Mend it');
  expect(clone.run('git', ['push']).code).toBe(0);
});

test('what is staged is judged, not the working tree, and old faults pass', () => {
  const repo = installed('claude', withTasks(['a'], START));
  repo.write({ 'work/tasks/ready/old.md': '---\nstill broken' }).git('add', '-A');
  repo.write({ 'work/tasks/ready/a.md': '---\nno end' });
  expect(repo.run('git', ['commit', '-m', 'x']).code).toBe(0);
  expect(repo.run('git', ['commit', '-am', 'x']).code).toBe(1);
  expect(repo.run('git', ['commit', '-m', 'x', 'work/tasks/ready/a.md']).code).toBe(1);
});

test('an answer may be reworded, applied by hand, or applied by us and then pushed', () => {
  const [clone] = clonesWithTasks([], START, 1).clones;
  clone.git('config', '--unset', 'turnkeeper.arbiter');
  installed('claude', clone);
  expect(commit(clone, { 'work/questions/task-q.md': sidecar('task:q', question(1, 'Which?', 'Spaces')) }).code).toBe(
    0,
  );
  expect(
    commit(clone, {
      'work/questions/task-q.md': null,
      'work/tasks/ready/q.md': `${task()}\n### q1: Which?\n\nSpaces\n`,
    }).code,
  ).toBe(0);
  expect(clone.run('git', ['push']).code).toBe(0);
});

test("completing someone else's item is refused, though not by its holder or in a merge", () => {
  const repo = installed('claude', withTasks(['a', 'b']));
  const holder = claimed(repo, 'a');
  expect(commit(repo, DONE)).toMatchObject({ code: 1, stderr: expect.stringContaining('held by Test') });
  repo.git('reset', '--hard');
  expect(commit(holder, DONE).code).toBe(0);
  submitted(repo, 'b');
  repo.git('merge', '--no-commit', '--no-ff', 'work/task-b');
  expect(commit(repo, {}).code).toBe(0);
});

test('squash-merging what was submitted is not taking the item from its holder', () => {
  const repo = installed('claude', withTasks());
  submitted(repo, 'a');
  repo.git('merge', '--squash', 'work/task-a');
  expect(commit(repo, {}).code).toBe(0);
});

test('pre-commit prints one line for undelivered decisions, and is silent otherwise', () => {
  const repo = installed();
  expect(commit(repo, { a: '1' }).stderr).toBe('');
  repo.ok('ask', 'db', ...flags(DB));
  expect(commit(repo, { a: '2' })).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^turnkeeper: .*1 decision.*\n$/),
  });
});

test('a short answer is not kept by a word that the item already had', () => {
  const files = {
    'work/tasks/ready/q.md': `${FLAG}Take note.\n`,
    'work/questions/task-q.md': sidecar('task:q', question(1, 'Which?', 'no')),
  };
  const repo = installed('none', withTasks([], files));
  repo.git('rm', '-q', 'work/questions/task-q.md');
  expect(repo.run('git', ['commit', '-m', 'x']).stderr).toContain('answer-lost');
});

test('a merge is not blamed for an answer that the other side applied and then reworded', () => {
  const repo = installed('none', withTasks([], START));
  const side = repo.worktree('side');
  side.commit({ more: 'x' });
  repo.ok('answer', 'q', '--apply');
  repo.commit({ 'work/tasks/ready/q.md': task() });
  side.git('merge', '--no-commit', 'main');
  expect(side.run('git', ['commit', '-m', 'Merge']).code).toBe(0);
});

test('an item may be renamed together with its answer', () => {
  const repo = installed('none', withTasks([], START));
  const renamed = (answer) => ({
    'work/tasks/ready/r.md': FLAG,
    'work/questions/task-r.md': sidecar('task:r', question(1, 'Which?', answer)),
  });
  repo.write({ 'work/tasks/ready/q.md': null, 'work/questions/task-q.md': null });
  expect(['', 'Tabs'].map((answer) => commit(repo, renamed(answer)).code)).toEqual([1, 0]);
});

test("a cherry-pick that is committed by hand carries someone else's completion", () => {
  const repo = installed('none', withTasks());
  submitted(repo, 'a');
  repo.git('cherry-pick', '-n', 'work/task-a');
  expect(repo.run('git', ['commit', '-m', 'Pick']).code).toBe(0);
});

// Each answer belongs to one question, wherever it is kept.
import { expect, test } from 'vitest';
import {
  claimed,
  clonesWithTasks,
  DB,
  flags,
  goOffline,
  goOnline,
  ids,
  question,
  sidecar,
  submitted,
  task,
  withTasks,
} from '../support/fixtures.ts';
import { installed, session } from '../support/hooks.ts';

const FLAG = task('needsAnswers: true');
const SIDECAR = 'work/questions/task-q.md';
const two = (first = '', second = '') =>
  sidecar('task:q', question(1, 'Drop it?', first), question(2, 'Rename it?', second));
const asking = () => withTasks(['a'], { 'work/tasks/ready/q.md': FLAG, [SIDECAR]: two() });
const waitOn = (repo, id) => repo.tk('wait', '--on', id, '--timeout', '0.1s', '--json');

/** A clone whose trunk has an upstream and no arbiter. */
function unwritable(files) {
  const [clone] = clonesWithTasks([], files, 1).clones;
  clone.git('config', '--unset', 'turnkeeper.arbiter');
  return clone;
}

/** What a sandboxed agent leaves behind. */
const posted = (entry) => ({
  '.turnkeeper/outbox/.gitignore': '*',
  [`.turnkeeper/outbox/${entry.kind}-x.json`]: JSON.stringify({ v: 1, uid: 'u', at: new Date(), ...entry }),
});
const ASKED = {
  kind: 'ask',
  id: 'db',
  title: 'Again',
  choice: 'Again?',
  options: [],
  blocks: [],
  askedBy: { role: 'worker' },
};

test('answering one question leaves the other as it was, and each wait gets its own answer', () => {
  const repo = asking();
  const receipt = () => repo.ok('attention').items.at(-1).receipt;
  const before = receipt();
  repo.ok('answer', 'q#q1', 'No');
  expect([receipt(), waitOn(repo, 'q#q1').json.answer, waitOn(repo, 'q#q2').reasons]).toEqual([
    before,
    'No',
    ['timeout'],
  ]);
  repo.ok('answer', 'q', 'Yes');
  expect(['q#q1', 'q#q2'].map((id) => waitOn(repo, id).json.answer)).toEqual(['No', 'Yes']);
});

test('--apply takes an answer under a mended question, and loses no other edit', () => {
  const repo = asking();
  const more = two('No') + question(3, 'And this?');
  expect([repo.write({ [SIDECAR]: more }).tk('answer', 'q', '--apply', '--json').reasons, repo.read(SIDECAR)]).toEqual([
    ['unsaved-work'],
    more,
  ]);
  repo
    .write({ [SIDECAR]: two('No', 'Later').replace('Drop it?', 'Drop the table?') })
    .ok('answer', 'q', '--apply', '--routed-to', 'a');
  for (const slug of ['q', 'a']) expect(repo.read(`work/tasks/ready/${slug}.md`)).toMatch(/\nNo\n[\s\S]*\nLater\n/);
});

test('an answer is not routed to an item that is finished', () => {
  const repo = asking();
  repo.ok('item', 'cancel', 'a');
  expect(repo.tk('answer', 'q#q1', 'No', '--routed-to', 'a', '--json').reasons).toEqual(['no-item']);
});

test('an answer on the board does not lift a flag that is set again over other words', () => {
  const repo = unwritable({ 'work/tasks/ready/q.md': FLAG });
  repo.ok('answer', 'q', 'Go ahead');
  expect(ids(repo)).toEqual([]);
  repo.commit({ 'work/tasks/ready/q.md': `${FLAG}Legal must look first.\n` });
  expect(ids(repo)).toEqual(['task:q']);
});

test("where the trunk is unwritable, an observation's answer can be applied, and outlives its cancelling", () => {
  const repo = unwritable({ 'work/notes/observations/o.md': FLAG, 'work/notes/observations/p.md': FLAG });
  for (const id of ['obs:o', 'obs:p']) repo.ok('answer', id, 'Harmless');
  expect(repo.ok('answer', 'obs:o', '--apply').where).toBe('branch');
  expect(repo.read('work/notes/observations/o.md')).toMatch(/triaged: resolve[\s\S]*Harmless/);
  repo.ok('item', 'cancel', 'obs:p');
  expect(repo.git('log', '-1', '--format=%B')).toContain('Harmless');
});

test('wait --on gives no old answer to a question in an outbox, which git clean does not take either', () => {
  const repo = installed();
  repo.ok('ask', 'db', ...flags(DB));
  repo.ok('answer', 'db', 'Yes');
  expect(waitOn(repo.write(posted(ASKED)), 'db').reasons).toEqual(['timeout']);
  session(repo).tool('Bash', { command: 'git clean -fdx' });
  repo.git('clean', '-fdx');
  expect(ids(repo)).toEqual(['db']);
});

test('wait --on says unknown, and not open, while the arbiter cannot be asked', () => {
  const [clone] = clonesWithTasks([], {}, 1).clones;
  clone.ok('ask', 'db', ...flags(DB));
  goOffline(clone);
  expect(waitOn(clone, 'db').code).toBe(3);
});

test('a report that a requeue overtook does not stay in the outbox', () => {
  const repo = withTasks();
  claimed(repo, 'a').write(posted({ kind: 'finished', id: 'task:a', report: 'Done.' }));
  repo.ok('requeue', 'a');
  expect([repo.ok('sync').published, ids(repo, 'suspicious')]).toEqual([1, []]);
});

test('an answer is not routed to an item that is already submitted', () => {
  const repo = withTasks();
  submitted(repo, 'a');
  repo.ok('ask', 'db', ...flags(DB));
  expect([repo.tk('answer', 'db', 'Yes', '--routed-to', 'a', '--json').reasons, ids(repo)]).toEqual([
    ['submitted'],
    ['db'],
  ]);
});

test('an answer on the board does not hide another that was typed into the sidecar', () => {
  const repo = unwritable({ 'work/tasks/ready/q.md': FLAG, [SIDECAR]: sidecar('task:q', question(1, 'Which?')) });
  repo.ok('answer', 'q', 'Old');
  repo.commit({ [SIDECAR]: sidecar('task:q', question(1, 'Which?', 'New')) });
  expect([ids(repo, 'suspicious'), repo.tk('claim', 'q').code]).toEqual([['unapplied-answer:task:q'], 1]);
  repo.ok('answer', 'q', '--apply');
  expect(repo.ok('claim', 'q').answers).toMatchObject([{ answer: 'New' }]);
});

test.each([0, 1])("an answer given offline, knowing of %i, does not erase its item's last submission", (known) => {
  const [a, b] = clonesWithTasks().clones;
  const checkout = claimed(a, 'issue:1');
  checkout.ok('ask', 'db', ...flags(DB));
  if (known) checkout.ok('complete', 'issue:1');
  b.ok('sync');
  const head = checkout.commit({ code: 'x' });
  checkout.ok('complete', 'issue:1');
  goOffline(b);
  b.ok('answer', 'db', 'Yes');
  goOnline(b);
  b.ok('sync');
  expect(b.ok('status').awaitingMerge).toMatchObject([{ submitted: head }]);
});

import { expect, test } from 'vitest';
import {
  claimed,
  clonesWithTasks,
  DB,
  flags,
  ids,
  question,
  refusePushes,
  sidecar,
  task,
  withTasks,
} from '../support/fixtures.ts';

const SIDECAR = 'work/questions/task-q.md';
const ASKED = { 'work/tasks/ready/q.md': task('needsAnswers: true'), [SIDECAR]: sidecar('task:q') };
const OPTIONS = flags({ ...DB, option: ['Drop it', 'Cancel the task'] });
const ready = (repo) => repo.ok('item', 'list', '--ready').items.map(({ slug }) => slug);

function protectedClones(slugs, files) {
  const { arbiter, clones } = clonesWithTasks(slugs, files);
  refusePushes(arbiter, 'refs/heads/main');
  return { arbiter, clones };
}

test('an option cancels an item only if it names it', () => {
  const repo = withTasks();
  claimed(repo, 'a').ok('bounce', 'a', ...OPTIONS);
  expect(repo.tk('answer', 'a', '--option', '1', '--json').reasons).toEqual(['may-cancel']);
  expect(repo.ok('answer', 'a', '--option', '2').status).toBe('cancelled');
});

test('an item stays gated while its cancellation waits to be merged', () => {
  const [a, b] = protectedClones([], ASKED).clones;
  a.write({ [SIDECAR]: sidecar('task:q', question(1, 'Which delimiter should the export use?', 'Cancel it')) });
  expect([a.ok('answer', 'q', '--apply', '--cancel').where, ready(b)]).toEqual(['branch', []]);
});

test('a decision on the board that means cancelling closes only once the trunk has the cancellation', () => {
  const { arbiter, clones } = protectedClones(['a', 'b']);
  const [a] = clones;
  for (const slug of ['a', 'b']) claimed(a, slug).ok('bounce', slug, ...OPTIONS);
  expect(a.tk('answer', 'b', 'Cancel it', '--json').reasons).toEqual(['may-cancel']);
  a.ok('answer', 'b', '--option', '1');
  const refusals = [['--cancel'], ['--option', '2']].flatMap((how) => a.tk('answer', 'a', ...how, '--json').reasons);
  expect([refusals, ready(a)]).toEqual([['not-cancelled', 'not-cancelled'], ['b']]);
  a.ok('item', 'cancel', 'a');
  arbiter.git('fetch', '-q', a.path, 'main:main');
  expect([a.ok('answer', 'a', '--cancel').answer, ids(a)]).toEqual(['Cancel it.', []]);
});

test('a checkout that lacks the item is told how to get it before it cancels', () => {
  const { arbiter, clones } = protectedClones();
  const [a, b] = clones;
  b.commit(ASKED);
  arbiter.git('fetch', '-q', b.path, 'main:main');
  const side = a.worktree('side');
  side.run('sh', ['-c', side.tk('answer', 'q', '--cancel', '--json').json.blockers[0].next]);
  expect(side.ok('answer', 'q', '--cancel').where).toBe('branch');
});

test("complete undoes no cancellation, whether it is the trunk's or the work's own", () => {
  const repo = withTasks(['a', 'b']);
  const [first, second] = ['a', 'b'].map((slug) => claimed(repo, slug));
  repo.ok('item', 'cancel', 'a');
  second.ok('item', 'cancel', 'b');
  second.ok('complete', 'b');
  expect([first.tk('complete', 'a', '--json').reasons, second.has('work/tasks/cancelled/b.md')]).toEqual([
    ['cancelled'],
    true,
  ]);
});

// One key, more than one question.
import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DB, flags, goOffline, goOnline, ids, LOGO } from '../support/fixtures.ts';
import { installed, session } from '../support/hooks.ts';
import { newClones, newRepo } from '../support/scratch.ts';

const OTHER = { ...DB, choice: 'May the old orders be dropped?' };

function apart(clones, act) {
  for (const clone of clones) goOffline(clone);
  act(...clones);
  for (const clone of clones) goOnline(clone);
  for (const clone of [...clones, clones[0]]) clone.ok('sync');
}

test.each([DB, OTHER])(
  'an answer given elsewhere does not close what was asked without seeing it: $choice',
  (briefing) => {
    const { clones } = newClones();
    apart(clones, (a, b) => {
      a.ok('ask', 'db', ...flags(DB), '--blocks', 'issue:1');
      a.ok('answer', 'db', 'Yes');
      b.ok('ask', 'db', ...flags(briefing), '--blocks', 'issue:2');
    });
    expect(clones[0].ok('attention').items).toMatchObject([{ choice: briefing.choice, blocks: ['issue:2'] }]);
  },
);

test('under one key and title, one question asked twice is merged, and two questions are not', () => {
  const { clones } = newClones();
  apart(clones, (a, b) => {
    for (const [index, clone] of [a, b].entries())
      clone.ok('ask', 'same', ...flags(DB), '--blocks', `issue:${index + 1}`);
    a.ok('ask', 'db', ...flags(DB));
    b.ok('ask', 'db', ...flags(OTHER));
  });
  const { items } = clones[0].ok('attention');
  expect(items.map(({ choice, blocks }) => [choice, blocks.length])).toEqual([
    [DB.choice, 2],
    [DB.choice, 0],
    [OTHER.choice, 0],
  ]);
});

test('the first of two answers stands for the item too, in any log encoding', () => {
  const { clones } = newClones();
  for (const clone of clones) clone.git('config', 'i18n.logOutputEncoding', 'ISO-8859-1');
  clones[0].ok('ask', 'db', ...flags(DB), '--blocks', 'issue:1');
  clones[1].ok('sync');
  apart(clones, (a, b) => [a.ok('answer', 'db', 'Größer'), b.ok('answer', 'db', 'Kleiner')]);
  expect(clones[1].ok('claim', 'issue:1').answers).toEqual([{ question: DB.choice, answer: 'Größer' }]);
});

test('an agent hears its own answer, although the key has since gone to another question', () => {
  const repo = installed();
  const agent = session(repo);
  agent.shell.ok('ask', 'db', ...flags(DB));
  repo.ok('answer', 'db', 'Use the cluster');
  session(repo, 'two').shell.ok('ask', 'db', ...flags(LOGO));
  expect(agent.prompt()).toContain('Use the cluster');
  repo.ok('answer', 'db', 'Purple');
  expect(agent.prompt()).toBeUndefined();
});

test('an agent whose question was given a spare key hears the answer to that one', () => {
  const { clones } = newClones();
  const agent = session(installed('claude', clones[1]));
  apart(clones, (a) => [a.ok('ask', 'db', ...flags(DB)), agent.shell.ok('ask', 'db', ...flags(LOGO))]);
  const [, spare] = ids(clones[1]);
  clones[1].ok('answer', 'db', 'Use the cluster');
  clones[1].ok('answer', spare, 'Purple');

  // Without an arbiter the hook starts no sync that could outlive this test.
  clones[1].git('config', '--unset', 'turnkeeper.arbiter');
  expect(agent.prompt()).toBe(`The human answered ${spare} ("${LOGO.choice}"): Purple`);
});

test('two detached checkouts do not overwrite each other', () => {
  const repo = newRepo();
  repo.git('worktree', 'add', '-q', '--detach', '../side');
  repo.git('switch', '-q', '--detach');
  repo.ok('ask', 'db', ...flags(DB));
  expect(repo.beside('side').tk('ask', 'db', '--json', ...flags(LOGO)).reasons).toEqual(['key-taken']);
});

test('an answer, which may begin with a dash, reaches a new session after the clone is moved', () => {
  const repo = installed();
  session(repo).shell.ok('ask', 'db', ...flags(DB));
  const moved = repo.beside('moved');
  renameSync(repo.path, moved.path);
  moved.ok('answer', 'db', '- the cluster');
  expect(session(moved, 'two').start()).toContain(': - the cluster');
});

test("wait --on gives the caller's own latest question its answer, and no other", () => {
  const { clones } = newClones();
  const [a, b] = clones;
  apart(clones, () => [a.ok('ask', 'db', ...flags(DB)), b.ok('ask', 'db', ...flags(LOGO))]);
  const wait = (clone) => clone.tk('wait', '--on', 'db', '--timeout', '0.1s', '--json').json.answer;
  for (const [index, id] of ids(a).entries()) a.ok('answer', id, `Answer ${index}`);
  a.ok('ask', 'db', ...flags(OTHER));
  expect([wait(a), wait(b), wait(b)]).toEqual([undefined, 'Answer 1', 'Answer 1']);
  a.ok('answer', 'db', '--withdraw');
  a.ok('ask', 'db', ...flags(DB));
  b.ok('sync');
  expect(wait(b)).toBeUndefined();
});

test('an agent that has asked again is not told that its earlier asking was withdrawn', () => {
  const repo = installed();
  const agent = session(repo);
  agent.shell.ok('ask', 'db', ...flags(DB));
  repo.ok('answer', 'db', '--withdraw');
  agent.shell.ok('ask', 'db', ...flags(DB));
  expect(agent.prompt()).not.toContain('withdrawn');
});

test('a session that heard the later of two answers is corrected, once', () => {
  const [a, b] = newClones().clones;
  const agent = session(installed('claude', a));
  agent.shell.ok('ask', 'db', ...flags(DB));
  b.ok('sync');
  b.ok('answer', 'db', 'Postgres');
  goOffline(a);
  a.write({ '.git/turnkeeper/sync-started': '' }).ok('answer', 'db', 'SQLite');
  expect(agent.prompt()).toContain('SQLite');
  goOnline(a);
  a.ok('sync');
  expect([agent.prompt(), agent.prompt()]).toEqual([
    expect.stringMatching(/: Postgres\nThat replaces "SQLite"/),
    undefined,
  ]);
});

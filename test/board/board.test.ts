import { expect, test } from 'vitest';
import { watchingGit } from '../support/crash.ts';
import { DB, flags, goOffline, goOnline, ids, LOGO, relay } from '../support/fixtures.ts';
import { newClones, newRepo } from '../support/scratch.ts';

const status = (repo) => repo.tk('attention', '--status').stdout.trim();
const show = (repo, briefing) => repo.tkWithInput(relay(briefing), 'attention', '--record-visible').code;
const record = (repo, ref) => JSON.parse(repo.git('log', '-1', '--format=%s', `refs/turnkeeper/${ref}`));

test.each(Object.keys(DB))('ask names a missing --%s, and records nothing', (part) => {
  const repo = newRepo();
  const { code, stderr } = repo.tk('ask', 'db', ...flags({ ...DB, [part]: [] }));
  expect([code, repo.refs('refs/turnkeeper')]).toEqual([2, '']);
  expect(stderr).toContain(`--${part}`);
});

test('a decision is seen from every worktree and outlives its own', () => {
  const repo = newRepo();
  const side = repo.worktree('side');
  side.ok('ask', 'db', ...flags(DB));
  repo.git('worktree', 'remove', side.path);
  expect(status(repo)).toBe('attention=1 decisions=1 waits=0 new=true decisions_new=true');
});

test('what ask prints and what attention prints each earn the receipt, and printing alone does not', () => {
  for (const view of ['ask', 'attention']) {
    const repo = newRepo();
    const printed = { ask: repo.tk('ask', 'db', ...flags(DB)).stdout, attention: repo.tk().stdout };
    expect(status(repo)).toContain('new=true');
    expect(repo.tkWithInput(printed[view], 'attention', '--record-visible').code).toBe(0);
    expect(status(repo)).toContain('new=false');
  }
});

test('asking again makes it new only if the choice, options or recommendation changed, or it was closed', () => {
  const repo = newRepo();
  const askAgain = (change) => repo.ok('ask', 'db', ...flags({ ...DB, ...change })).delivered;
  askAgain({});
  expect([show(repo, LOGO), show(repo, DB)]).toEqual([4, 0]);
  expect(askAgain({ title: 'Storage', 'why-now': 'Soon' })).toBe(true);
  for (const change of [
    { choice: 'Where do orders go?' },
    { option: ['Postgres', 'Files'] },
    { recommend: 'SQLite' },
  ]) {
    askAgain({});
    show(repo, DB);
    expect(askAgain(change)).toBe(false);
  }
  askAgain({});
  show(repo, DB);
  repo.ok('answer', 'db', 'Postgres');
  expect(askAgain({})).toBe(false);
  expect(ids(repo)).toEqual(['db']);
});

test('answering or adding one decision never makes another new', () => {
  const repo = newRepo();
  repo.ok('ask', 'db', ...flags(DB));
  show(repo, DB);
  repo.ok('ask', 'logo', ...flags(LOGO));
  show(repo, LOGO);
  repo.ok('answer', 'logo', '--option', '2');
  expect(status(repo)).toBe('attention=1 decisions=1 waits=0 new=false decisions_new=false');
  expect(record(repo, 'closed/decision/logo').closed).toMatchObject({ answer: 'Burnt orange', question: LOGO.choice });
});

test('an open key asked from another branch under another title is refused', () => {
  const repo = newRepo();
  repo.ok('ask', 'db', ...flags(DB));
  const [side, before] = [repo.worktree('side'), repo.refs('refs/turnkeeper')];
  expect(side.tk('ask', 'DB', '--json', ...flags(LOGO)).json.blockers).toMatchObject([
    { reason: 'key-taken', recorded: DB.title, found: LOGO.title },
  ]);
  expect(repo.refs('refs/turnkeeper')).toBe(before);
});

test('a worker may withdraw but not answer, and a second answer does not replace the first', () => {
  const repo = newRepo();
  const worker = repo.withEnv({ TURNKEEPER_ROLE: 'worker' });
  for (const key of ['a', 'b']) repo.ok('ask', key, ...flags(DB));
  expect(worker.tk('answer', 'a', 'Postgres', '--json').reasons).toEqual(['worker-cannot-answer']);
  expect(worker.ok('answer', 'a', '--withdraw').status).toBe('withdrawn');
  expect(repo.tk('answer', 'b', '--option', '3').code).toBe(2);
  repo.write({ answer: '\uFEFFSQLite,\r\nfor now\r\n' });
  expect(repo.ok('answer', 'b', '--file', 'answer').answer).toBe('SQLite,\nfor now');
  expect(repo.tk('answer', 'b', 'Postgres', '--json').reasons).toEqual(['already-closed']);
});

test('a reworded wait stays one quiet item of the same age, and shows when it is overdue', () => {
  const repo = newRepo();
  repo.ok('wait', 'ci', '--for', 'The nightly build', '--next-check', '60m');
  expect(repo.tkWithInput('The nightly build is green.', 'attention', '--record-visible').code).toBe(4);
  expect(repo.tkWithInput('I am waiting on the nightly build.', 'attention', '--record-visible').code).toBe(0);
  const [first] = repo.ok('attention').items;
  repo.ok('wait', 'ci', '--for', 'The second nightly build', '--next-check', '0s');
  expect(first.overdue).toBe(false);
  expect(repo.ok('attention').items).toMatchObject([{ since: first.since, delivered: true, overdue: true }]);
  expect(repo.tk().stdout).toContain('overdue');
  repo.ok('wait', 'ci', '--clear');
  expect(repo.ok('attention').status).toBe('clear');
});

test.each([
  ['junk in its message', (repo) => repo.git('update-ref', 'refs/turnkeeper/open/decision/bad', 'HEAD')],
  ['a missing object', (repo) => repo.write({ '.git/refs/turnkeeper/open/decision/bad': `${'1'.repeat(40)}\n` })],
  ['junk in its ref', (repo) => repo.write({ '.git/refs/turnkeeper/open/decision/bad': 'junk\n' })],
])('a record with %s is named, and the rest are still shown', (_, damage) => {
  const repo = newRepo();
  repo.ok('ask', 'db', ...flags(DB));
  damage(repo);
  for (const view of [[], ['--brief'], ['--status'], ['--json'], ['--idle']]) {
    const { code, all } = repo.tk('attention', ...view);
    expect([code, all.includes('decision/bad'), /Orders database|decisions=1/.test(all)]).toEqual([3, true, true]);
  }
});

test('a store that cannot be read is never all clear', () => {
  const repo = newRepo().write({ '.git/packed-refs': 'junk' });
  expect(repo.tk('attention', '--json')).toMatchObject({ code: 3, json: { status: 'unknown' } });
});

test('control characters in a record never reach the terminal, and the prose has no ids', () => {
  const repo = newRepo();
  repo.ok('ask', 'secret-key', ...flags(DB));
  const forged = JSON.stringify({ ...record(repo, 'open/decision/secret-key'), title: 'a\u001b]0;x\u0007\u009bb' });
  repo.git(
    'update-ref',
    'refs/turnkeeper/open/decision/secret-key',
    repo.git('commit-tree', '-m', forged, 'HEAD^{tree}'),
  );
  for (const view of [[], ['--brief'], ['--json']])
    expect(repo.tk('attention', ...view).stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  expect(repo.tk().stdout).not.toContain('secret-key');
});

test('32 asks at once lose nothing, on their own keys or on one', async () => {
  const repo = newRepo();
  const keys = Array.from({ length: 32 }, (_, n) => (n % 4 ? `key-${n}` : 'same'));
  const results = await Promise.all(
    keys.map((key, n) => repo.tkAsync('ask', key, ...flags({ ...DB, 'why-now': `Reason ${n}` }))),
  );
  expect(results.map(({ all, code }) => code && all)).toEqual(keys.map(() => 0));
  expect(ids(repo).sort()).toEqual([...new Set(keys)].sort());
  expect(repo.git('rev-list', '--count', 'refs/turnkeeper/open/decision/same')).toBe('8');
});

test('the number of git processes does not grow with the number of decisions', () => {
  const repo = newRepo();
  const calls = () => {
    const watched = watchingGit(repo, '');
    watched.tk('attention', '--status');
    return watched.gitCalls();
  };
  calls();
  const few = calls();
  for (let n = 0; n < 6; n++) repo.ok('ask', `key-${n}`, ...flags(DB));
  expect(calls()).toBe(few);
});

test('nothing is pushed until this clone names an arbiter', () => {
  const {
    arbiter,
    clones: [clone],
  } = newClones(1);
  clone.git('config', '--unset', 'turnkeeper.arbiter');
  clone.commit({ '.turnkeeper/config.json': '{"arbiter":"origin"}' });
  clone.ok('ask', 'db', ...flags(DB));
  clone.ok('claim', 'issue:1');
  clone.ok('sync');
  expect(arbiter.refs('refs/turnkeeper')).toBe('');
  expect(clone.tk('init', '--arbiter', 'origin').stdout).toContain('Whoever can read it can read the questions');
  expect(arbiter.refs('refs/turnkeeper')).toContain('decision/db');
});

test('ask and answer push before they return, past the pre-push hook', () => {
  const {
    clones: [a, b],
  } = newClones();
  a.write({ '.git/hooks/pre-push': '#!/bin/sh\nexit 1\n' }, 0o755);
  a.ok('ask', 'db', ...flags(DB));
  b.ok('answer', 'db', '--option', '1');
  expect(a.tk('wait', '--on', 'db', '--timeout', '5s').stdout).toBe(`${DB.option[0]}\n`);
});

test('offline, the view is unknown with its cached items, and a record waits out a prune until sync', () => {
  const {
    clones: [a, b],
  } = newClones();
  b.ok('ask', 'logo', ...flags(LOGO));
  expect(ids(a)).toEqual(['logo']);
  goOffline(a);
  expect(a.ok('ask', 'db', ...flags(DB)).unsent).toContain('Cannot reach');
  const view = a.tk();
  expect([view.code, view.stdout]).toEqual([3, expect.stringMatching(/copy from .* ago[\s\S]*Logo colour/)]);
  goOnline(a);
  a.git('fetch', '--prune');
  expect([ids(a), ids(b)]).toEqual([['logo', 'db'], ['logo']]);
  expect(a.ok('sync').sent).toBe(1);
  expect(ids(b)).toEqual(['logo', 'db']);
});

test.each(['answer first', 'edit first'])(
  'an answer wins over an edit and keeps the wording it answered: %s',
  (order) => {
    const {
      arbiter,
      clones: [a, b],
    } = newClones();
    a.ok('ask', 'db', ...flags(DB));
    b.ok('sync');
    for (const clone of [a, b]) goOffline(clone);
    b.ok('answer', 'db', '--option', '1');
    a.ok('ask', 'db', ...flags({ ...DB, choice: 'Something else?' }));
    for (const clone of [a, b]) goOnline(clone);
    for (const clone of order === 'answer first' ? [b, a, b] : [a, b, a]) clone.ok('sync');
    for (const repo of [a, b, arbiter]) {
      expect(repo.refs('refs/turnkeeper/open')).toBe('');
      expect(record(repo, 'closed/decision/db')).toMatchObject({ choice: DB.choice, closed: { answer: DB.option[0] } });
    }
  },
);

test('two questions that took one key offline both survive, and so do two answers', () => {
  const {
    clones: [a, b],
  } = newClones();
  const apart = (first, second) => {
    for (const clone of [a, b]) goOffline(clone);
    a.ok(...first);
    b.ok(...second);
    for (const clone of [a, b]) goOnline(clone);
    for (const clone of [a, b, a]) clone.ok('sync');
  };
  apart(['ask', 'db', ...flags(DB)], ['ask', 'db', ...flags(LOGO)]);
  expect(a.ok('attention').items.map(({ title }) => title)).toEqual([DB.title, LOGO.title]);
  apart(['answer', 'db', 'First'], ['answer', 'db', 'Second']);
  expect(record(a, 'closed/decision/db')).toMatchObject({
    closed: { answer: 'First' },
    earlier: [{ answer: 'Second' }],
  });
});

test('asks from two clones at once all reach the arbiter', async () => {
  const { arbiter, clones } = newClones();
  const results = await Promise.all(
    Array.from({ length: 12 }, (_, n) => clones[n % 2].tkAsync('ask', `key-${n}`, '--json', ...flags(DB))),
  );
  expect(results.map(({ json }) => json.unsent ?? json.status)).toEqual(results.map(() => 'asked'));
  expect(arbiter.refs('refs/turnkeeper/open').split('\n')).toHaveLength(12);
});

test('a ref that is gone by a second look was being deleted, and is not damage', () => {
  const repo = newRepo();
  const ref = `${repo.path}/.git/refs/turnkeeper/open/decision/db`;
  repo.ok('ask', 'db', ...flags(DB));
  repo.write({ '.git/refs/turnkeeper/open/decision/db': '' });
  const racing = watchingGit(repo, `case "$*" in *for-each-ref*open*) rm -f "${ref}";; esac`);
  expect(racing.tk('attention', '--status').code).toBe(0);
});

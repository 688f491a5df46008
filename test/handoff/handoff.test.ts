import fc from 'fast-check';
import { expect, test } from 'vitest';
import { claimed, clonesWithTasks, HANDOFF, ids, withTasks } from '../support/fixtures.ts';
import { installed, session } from '../support/hooks.ts';
import { newRepo } from '../support/scratch.ts';

const PATH = '.agent/handoff/57.md';
const START = '2020-01-01T00:00:00.120934Z';
let serial = 0;

const note = (commit, { title = '#57', issue = '57', reason = 'turn_limit', started = START } = {}) =>
  `# Handoff note: issue ${title}\n\n- issue: ${issue}\n- started_at: ${started}\n- reason: ${reason}\n- last_work_commit: ${commit}\n\n## Summary\nRound ${serial++}.\n`;

/** A supervisor's view: no claim and no init. */
function supervised() {
  const repo = newRepo();
  const base = repo.git('rev-parse', 'HEAD');
  const whose = (start = START, from = base) => ['issue:57', '--base', from, '--started-at', start];
  return {
    repo,
    base,
    whose,
    work: () => repo.commit({ [`file-${serial++}`]: 'x' }),
    write: (commit, fields, more = {}) => repo.commit({ [PATH]: note(commit, fields), ...more }),
    earlier: (commit) => repo.withEnv({ GIT_AUTHOR_DATE: '2019-01-01T00:00:00Z' }).commit({ [PATH]: note(commit) }),
    seal: () => repo.commit({ left: `${serial++}` }, 'Seal attempt work for #57 (handoff)\n\nAttempt-Id: x'),
    check: (...args) => repo.tk('handoff', 'check', ...whose(...args), '--json'),
  };
}

const RENAME = { 'README.md': null, 'READ.md': 'hello\n' };

const ACCEPTED = {
  'work, then two notes naming it': ({ work, write }) => [work()].map((w) => [write(w), write(w)]),
  'a note that swept in a rename, then a note naming the base': ({ base, write }) => [
    write(base, {}, RENAME),
    write(base),
  ],
  'the same over work': ({ work, write }) => [work()].map((w) => [write(w, {}, RENAME), write(w)]),
  "one note naming the earlier round's note": ({ base, earlier, write }) => write(earlier(base)),
  "two notes naming the earlier round's note": ({ base, earlier, write }) =>
    [earlier(base)].map((old) => [write(old), write(old)]),
  'a prefix of seven': ({ work, write }) => write(work().slice(0, 7).toUpperCase()),
  'a deletion among other changes, named as work': ({ repo, base, write }) =>
    write(base) && write(repo.commit({ [PATH]: null, other: 'x' })),
};

test.each(Object.keys(ACCEPTED))('accepted, also under a seal: %s', (name) => {
  const scene = supervised();
  ACCEPTED[name](scene);
  expect(scene.check().json.blockers).toEqual([]);
  scene.seal();
  expect(scene.check().code).toBe(0);
});

test.each([
  ['forty zeros', 'wrong-commit', ({ write }) => write('0'.repeat(40))],
  ['a commit inside the skipped run', 'wrong-commit', ({ work, write }) => write(write(work()))],
  ['any other commit', 'wrong-commit', ({ base, work, write }) => work() && write(base)],
  ['a prefix of six', 'wrong-commit', ({ work, write }) => write(work().slice(0, 6))],
  ['another item in the title', 'wrong-item', ({ base, write }) => write(base, { title: '#570' })],
  ['another item in the field', 'wrong-item', ({ base, write }) => write(base, { issue: '5' })],
  ['an unknown reason', 'unknown-reason', ({ base, write }) => write(base, { reason: 'bored' })],
  ["an earlier round's note alone", 'earlier-round', ({ base, earlier }) => earlier(base)],
  ['work above the note', 'stale', ({ base, work, write, seal }) => [write(base), work(), seal()]],
  ['work far above the note', 'stale', ({ base, work, write }) => [write(base), ...Array.from({ length: 30 }, work)]],
  ['a note that is not committed', 'no-note', ({ repo, base }) => repo.write({ [PATH]: note(base) })],
])('rejected: %s', (_, reason, arrange) => {
  const scene = supervised();
  arrange(scene);
  expect(scene.check()).toMatchObject({ code: 1, reasons: [reason] });
});

test('a prefix of digits alone is a commit, not a number', () => {
  const { repo, base, write, check } = supervised();
  const drafts = Array.from(
    { length: 400 },
    (_, n) => `commit refs/heads/try-${n}\ncommitter a <a@b> 1 +0000\ndata 3\n${String(n).padStart(3)}\nfrom ${base}\n`,
  );
  repo.run('git', ['fast-import'], { input: drafts.join('') });
  const [digits] = /\b\d{7}\w{33}/.exec(repo.refs('refs/heads/try-*'));
  repo.git('reset', '--hard', digits);
  write(digits.slice(0, 7));
  expect(check().code).toBe(0);
});

test('after a rebase the note is wrong, with both values, until it is rewritten', () => {
  const { repo, base, work, write, check } = supervised();
  const trunk = work();
  repo.git('switch', '-c', 'side', base);
  const old = work();
  write(old);
  repo.git('rebase', 'main');
  const rebased = repo.git('rev-parse', 'HEAD~');
  expect(check().json).toMatchObject({ expected: rebased, found: old });
  write(rebased);
  expect([check().code, check(START, trunk).code]).toEqual([0, 0]);
});

test('a bad started_at only warns, and an unparseable start sets no bound', () => {
  const { base, earlier, write, check } = supervised();
  earlier(base);
  write(base, { started: 'this morning' });
  expect(check().code).toBe(1);
  expect(check('yesterday').json).toMatchObject({
    status: 'accepted',
    warnings: [expect.stringContaining('this morning')],
  });
});

test.each([
  (text) => `\uFEFF\n${text}`.replaceAll('\n', '\r\n'),
  (text) => text.replace(/^- (\w+): (.*)/gm, '* **$1:** `$2`'),
  (text) => text.replace(/^- (\w+):/gm, '- __$1__:').replace(/^#/gm, '###'),
  (text) => text.toUpperCase(),
  (text) => `${text}- last_work_commit: ${'1'.repeat(40)}\n- reason: bored\n# Handoff note: issue #9\n`,
])('dress and text below the header change nothing: %#', (dress) => {
  const { repo, base, check } = supervised();
  repo.commit({ [PATH]: dress(note(base)) });
  expect(check().json).toMatchObject({ status: 'accepted', warnings: [] });
});

test('write commits only the note, and leaves what was staged as it was', () => {
  const { repo, whose, work, check } = supervised();
  const head = work();
  repo.write({ staged: '1', [PATH]: 'a draft' }).git('add', '.');
  repo.write({ staged: '2' });
  expect(repo.tk('handoff', 'write', ...whose(), '--template').stdout).toContain(
    `- last_work_commit: ${head.slice(0, 12)}`,
  );
  repo.ok('handoff', 'write', ...whose(), ...HANDOFF, '--evidence', '- reason: bored\n# Heading');
  expect([check().code, repo.git('show', '--name-only', '--format=%s'), repo.git('status', '--porcelain')]).toEqual([
    0,
    `Handoff note: issue #57\n\n${PATH}`,
    'AM staged',
  ]);
});

test('seal saves past a failing hook, leaves secrets out by name, and writes an emergency note once', () => {
  const checkout = claimed(withTasks(), 'a').write({ half: 'x', '.env.local': 's', 'keys/id_rsa': 's', 'a.pem': 's' });
  checkout.beside('repo').write({ '.git/hooks/pre-commit': '#!/bin/sh\nexit 1\n' }, 0o755);
  const sealed = checkout.ok('handoff', 'seal', 'a');
  expect(sealed.leftOut).toEqual(['.env.local', 'a.pem', 'keys/id_rsa']);
  expect(checkout.git('show', '--name-only', '--format=%B', sealed.commit)).toMatch(/Attempt-Id: task-a\.\w+\s+half$/);
  expect(checkout.ok('handoff', 'show', 'a')).toMatchObject({
    current: true,
    note: expect.stringMatching(/emergency[\s\S]*half/),
  });
  expect(checkout.write({ more: 'x' }).ok('handoff', 'seal', 'a').emergencyNote).toBeUndefined();
  expect(checkout.ok('handoff', 'show', 'a')).toMatchObject({ current: true, commitsSince: [{ seal: true }] });
  checkout.git('-c', 'core.hooksPath=/dev/null', 'commit', '--allow-empty', '-m', 'Work');
  expect(checkout.ok('handoff', 'show', 'a').current).toBe(false);
});

test('seal leaves out a private key of any name, and not code that mentions one', () => {
  const key = '-----BEGIN OPENSSH PRIVATE KEY-----\nabc';
  const checkout = claimed(withTasks(), 'a').write({
    deploy: key,
    'account.json': JSON.stringify({ type: 'service', private_key: key }, null, 2),
    'parse.ts': `const start = ${JSON.stringify(key)}`,
  });
  for (const args of [['handoff', 'seal'], ['complete']])
    expect(checkout.ok(...args, 'a').leftOut).toEqual(['account.json', 'deploy']);
});

test('a note too long for the start of a session still says what remains', () => {
  const checkout = claimed(installed('claude', withTasks()), 'a');
  checkout.ok('handoff', 'write', 'a', ...HANDOFF, '--summary', 'A long story. '.repeat(600));
  expect(session(checkout).start()).toMatch(/long story.*Escape newlines/s);
});

test("pre-commit does not judge a supervisor's later round by an attempt that has ended", () => {
  const checkout = claimed(installed('none'), 'issue:57');
  checkout.commit({ code: 'x' });
  checkout.ok('handoff', 'write', 'issue:57', ...HANDOFF);
  checkout.ok('release', 'issue:57');
  const head = checkout.git('rev-parse', 'HEAD');
  const commit = (started) =>
    checkout.write({ [PATH]: note(head, { started }) }).run('git', ['commit', '-am', 'Note']).code;
  expect([commit(START), commit('2090-01-01T00:00:00Z')]).toEqual([1, 0]);
});

test('a rejected note is no longer shown once another clone has gone on with the branch', () => {
  const [a, b] = clonesWithTasks().clones;
  const stale = claimed(a, 'a');
  stale.ok('handoff', 'write', 'a', ...HANDOFF);
  stale.commit({ later: 'x' });
  stale.ok('release', 'a');
  const shown = () => a.ok('sync') && ids(a, 'suspicious');
  expect(shown()).toEqual(['note-rejected:task:a']);
  const next = claimed(b, 'a');
  next.commit({ formatted: 'x' });
  next.git('push', '-q', 'origin', 'HEAD');
  expect(shown()).toEqual(['note-rejected:task:a']);
  next.ok('handoff', 'write', 'a', ...HANDOFF);
  next.ok('release', 'a');
  expect(shown()).toEqual([]);
});

test('seal refuses in a merge', () => {
  const repo = withTasks();
  const checkout = claimed(repo, 'a');
  repo.commit({ x: '1' });
  checkout.git('merge', '--no-ff', '--no-commit', 'main');
  expect(checkout.tk('handoff', 'seal', 'a', '--json').reasons).toEqual(['operation-in-progress']);
});

test("a later claim does not count the last round's note, and complete deletes the note", () => {
  const repo = withTasks();
  const checkout = claimed(repo, 'a');
  const { commit } = checkout.ok('handoff', 'write', 'a', ...HANDOFF);
  checkout.ok('release', 'a');
  expect(checkout.ok('claim', 'a').handoff.current).toBe(true);
  expect(checkout.tk('handoff', 'check', 'a', '--json').reasons).toEqual(['earlier-round']);
  checkout.ok('handoff', 'write', 'a', ...HANDOFF);
  expect(checkout.ok('handoff', 'check', 'a').expected).toBe(commit);
  checkout.ok('complete', 'a');
  expect(checkout.git('ls-files', '.agent')).toBe('');
});

test('a rejected note on an ended attempt is suspicious until it is put right', () => {
  const repo = newRepo();
  const checkout = claimed(repo, 'issue:57');
  checkout.commit({ [PATH]: note('0'.repeat(40)) });
  expect(ids(repo, 'suspicious')).toEqual([]);
  checkout.ok('release', 'issue:57');
  repo.run('sh', ['-c', repo.ok('attention').items[0].next]);
  expect(ids(repo, 'suspicious')).toEqual([]);
});

test('pre-commit prints the line to put in, lets an amend through, and checks only the form with no attempt', () => {
  const repo = installed();
  const commit = (folder, text, ...args) =>
    folder.write({ [PATH]: text }).run('sh', ['-c', `git add -A && git commit -m x ${args.join(' ')}`]);
  const checkout = claimed(repo, 'issue:57');
  const [first, second] = [checkout.commit({ a: '1' }), checkout.commit({ a: '2' })];
  expect(commit(checkout, note('1234567')).stderr).toContain(`- last_work_commit: ${second.slice(0, 12)}`);
  expect([commit(checkout, note(first), '--amend').code, checkout.tk('handoff', 'check', 'issue:57').code]).toEqual([
    0, 0,
  ]);
  repo.write({ '.agent/handoff/README.md': 'Notes go here.' });
  expect([commit(repo, note('1234567', { reason: 'bored' })).code, commit(repo, note('1234567')).code]).toEqual([1, 0]);
});

test('pre-commit lets a merge or a rebase carry a note', () => {
  const repo = installed();
  const checkout = claimed(repo, 'issue:57');
  checkout.write({ 'README.md': 'ours', [PATH]: note(repo.git('rev-parse', 'HEAD')) }).git('add', '-A');
  checkout.git('commit', '-m', 'Note');
  repo.commit({ 'README.md': 'theirs' });
  checkout.run('git', ['rebase', 'main']);
  checkout.git('add', '-A');
  expect(checkout.run('git', ['commit', '-m', 'Resolved']).code).toBe(0);
});

test("an amend of an earlier round's note is judged alike however recent that round is", () => {
  const repo = newRepo();
  const checkout = claimed(repo, 'issue:57');
  const recent = checkout.withEnv({ GIT_AUTHOR_DATE: '2090-01-01T00:00:00Z' });
  const [below] = [1, 2].map(() => recent.commit({ [PATH]: note('1234567') }));
  for (const command of ['release', 'claim']) checkout.ok(command, 'issue:57');
  installed('none', repo);
  checkout.write({ [PATH]: note(below) }).git('commit', '-a', '--amend', '--reset-author', '-m', 'Note');
  expect(checkout.ok('handoff', 'check', 'issue:57').status).toBe('accepted');
});

test('over random histories, write, check and pre-commit agree', () => {
  const step = fc.constantFrom('work', 'note', 'mixed', 'seal', 'delete', 'round', 'merge');
  const property = fc.property(
    fc.array(step, { minLength: 1, maxLength: 6 }),
    fc.nat(2),
    fc.constantFrom('plain', 'all', 'path'),
    (steps, depth, how) => {
      const repo = newRepo();
      const checkout = claimed(repo, 'issue:57');
      for (const name of steps) {
        if (name === 'round') for (const command of ['release', 'claim']) checkout.ok(command, 'issue:57');
        else if (name === 'merge') checkout.git('merge', '--no-edit', repo.commit({ [`trunk-${serial++}`]: 'x' }));
        else if (name === 'delete') checkout.commit(checkout.has(PATH) ? { [PATH]: null } : { x: `${serial++}` });
        else
          checkout.commit(
            {
              ...(name !== 'note' && { x: `${serial++}` }),
              ...(/note|mixed/.test(name) && { [PATH]: note('1234567') }),
            },
            name === 'seal' ? 'Seal\n\nAttempt-Id: x' : name,
          );
      }
      installed('none', repo);
      const passes = () => checkout.tk('handoff', 'check', 'issue:57').code === 0;
      const head = checkout.git('rev-parse', 'HEAD');
      const text = note(checkout.git('rev-list', '--first-parent', 'HEAD').split('\n').at(depth) ?? head);
      const attempt = (...more) => {
        checkout.git('reset', '--hard', head);
        checkout.write({ [PATH]: text }).git('add', ...(how === 'plain' ? [] : ['-N']), PATH);
        return (
          checkout.run('git', ['commit', '-m', 'Note', ...more, ...{ plain: [], all: ['-a'], path: [PATH] }[how]])
            .code === 0
        );
      };
      const allowed = attempt();
      const wouldPass = [[], ['--amend', '--reset-author']].map((more) => attempt('--no-verify', ...more) && passes());
      if (wouldPass.includes(true)) expect(allowed).toBe(true);
      else if (!steps.includes('round') && !steps.includes('merge')) expect(allowed).toBe(false);
      checkout.git('reset', '--hard', head);
      checkout.ok('handoff', 'write', 'issue:57', ...HANDOFF);
      expect(passes()).toBe(true);
    },
  );
  fc.assert(property, { seed: 57, numRuns: 25 });
});

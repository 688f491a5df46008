import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { claimed, DB, flags, HANDOFF, ids, locks, relay, task } from '../support/fixtures.ts';
import { installed, session } from '../support/hooks.ts';
import { newClones, newRepo } from '../support/scratch.ts';

const files = { 'README.md': 'hello\n', 'work/tasks/ready/a.md': task() };
const hasReftable = /^git version (2\.(4[5-9]|[5-9]\d)|[3-9])/.test(
  execFileSync('git', ['--version'], { encoding: 'utf8' }),
);
const asSomeone = {
  GIT_AUTHOR_NAME: 'A',
  GIT_AUTHOR_EMAIL: 'a@example.com',
  GIT_COMMITTER_NAME: 'A',
  GIT_COMMITTER_EMAIL: 'a@example.com',
};

const PLACES = {
  'SHA-256': () => newRepo({ files, init: ['--object-format=sha256'] }),
  'SHA-256 with an arbiter': () => newClones(1, { files, init: ['--object-format=sha256'] }).clones[0],
  reftable: () => newRepo({ files, init: ['--ref-format=reftable'] }),
  'a trunk named master': () => newRepo({ files, init: ['-b', 'master'] }),
  'a trunk named develop': () => newRepo({ files, init: ['-b', 'develop'] }),
  'a shallow clone'() {
    const {
      arbiter,
      clones: [full],
    } = newClones(1, { files });
    full.commit({ more: 'x' });
    full.git('push', '-q');
    full.git('clone', '-q', '--depth=1', `file://${arbiter.path}`, '../shallow');
    full.beside('shallow').ok('init', '--arbiter', 'origin', '--harness', 'none');
    return full.beside('shallow');
  },
  'a submodule'() {
    const library = newRepo({ name: 'library', files });
    library.git('init', '-q', '../outer');
    library.beside('outer').git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.path, 'inner');
    const inner = library.beside('outer/inner');
    inner.git('remote', 'remove', 'origin');
    return inner;
  },
  'no git identity'() {
    const repo = newRepo({ files });
    repo.beside('home').write({ '.gitconfig': '[user]\nuseConfigOnly = true\n' });
    return repo;
  },
  'forced signing with no key'() {
    const repo = newRepo({ files });
    repo.beside('home').write({
      '.gitconfig': `${repo.beside('home').read('.gitconfig')}[commit]\ngpgSign = true\n[push]\ngpgSign = true\n[gpg]\nprogram = false\n`,
    });
    return repo;
  },
};

test.for(Object.keys(PLACES))('a task goes from claim to cleanup in %s', (name, { skip }) => {
  if (name === 'reftable' && !hasReftable) skip('reftable needs git 2.45');
  const repo = installed('claude', PLACES[name]());
  const trunk = repo.git('branch', '--show-current');
  const agent = session(repo);
  repo.ok('ask', 'db', ...flags(DB));
  expect([agent.stop().decision, agent.stop(relay(DB)).decision]).toEqual(['block', undefined]);
  repo.ok('answer', 'db', '--option', '1');

  claimed(repo, 'a')
    .write({ half: 'x' })
    .ok('bounce', 'a', ...flags(DB));
  expect(ids(repo)).toEqual(['task:a']);
  repo.ok('answer', 'a', 'Postgres');
  const checkout = claimed(repo, 'a');
  const commit = (...args) =>
    checkout.run('git', ['commit', '--no-gpg-sign', '-qm', 'Work', ...args], { env: asSomeone });
  checkout.ok('handoff', 'write', 'a', ...HANDOFF);
  expect(checkout.ok('handoff', 'check', 'a').status).toBe('accepted');
  // In a worktree, `commit -a` gives the hook both GIT_DIR and an index of its own.
  checkout.write({ '.agent/handoff/a.md': '# Handoff note: issue #a\n' });
  expect(commit('-a').stderr).toContain('wrong-commit');
  checkout.git('checkout', '.');
  checkout.write({ half: 'whole' });
  expect(commit('-a').code).toBe(0);

  checkout.ok('complete', 'a');
  expect(repo.ok('land', 'a', '--onto', trunk).released).toBe(true);
  expect([repo.ok('cleanup', 'a').status, locks(repo), repo.ok('attention', '--idle').status]).toEqual([
    'removed',
    [],
    'idle',
  ]);
});

test('our commits are signed where signing works', () => {
  const repo = newRepo();
  const signer =
    '#!/bin/sh\ncat >/dev/null\nprintf "\\n[GNUPG:] SIG_CREATED \\n" >&2\necho "-----BEGIN PGP SIGNATURE-----"\n';
  repo.git('config', 'gpg.program', repo.beside('tools').write({ sign: signer }, 0o755).inside('sign').path);
  repo.git('config', 'commit.gpgSign', 'true');
  repo.ok('item', 'add', 'a');
  expect(repo.git('cat-file', 'commit', 'HEAD')).toContain('gpgsig');
});

test("a command run from another repository's git hook acts where it is told to", () => {
  const [here, other] = [newRepo(), newRepo()];
  const inherited = { GIT_DIR: `${other.path}/.git`, GIT_INDEX_FILE: `${other.path}/.git/index` };
  here.withEnv(inherited).ok('item', 'add', 'a');
  expect([
    here.has('work/tasks/backlog/a.md'),
    here.git('status', '-s'),
    other.git('status', '-s'),
    other.git('rev-list', '--count', '--all'),
  ]).toEqual([true, '', '', '1']);
});

test('a copied clone and a repository inside a checkout are not taken for the one that was wired', () => {
  const repo = installed();
  repo.run('cp', ['-R', '.', '../copy']);
  repo.git('init', '-q', '--bare', 'inner.git');
  for (const folder of [repo.beside('copy'), repo.inside('inner.git')]) folder.ok('ask', 'db', ...flags(DB));
  expect(ids(repo)).toEqual([]);
});

test('a trunk that the settings misname is unknown, and not an empty ledger', () => {
  const repo = newRepo({ files: { '.turnkeeper/config.json': '{ "trunk": "Mian" }' } });
  const { code, json } = repo.tk('attention', '--json');
  expect([code, json.unreadable]).toEqual([
    3,
    [{ source: '.turnkeeper/config.json', problem: expect.stringContaining('Mian') }],
  ]);
  repo.git('branch', 'Mian');
  expect(repo.ok('attention').status).toBe('clear');
});

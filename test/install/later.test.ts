// What happens to the wiring after init.
import { expect, test } from 'vitest';
import { watchingGit } from '../support/crash.ts';
import { withTasks } from '../support/fixtures.ts';
import { FILES, installed, session } from '../support/hooks.ts';
import { newRepo } from '../support/scratch.ts';

function sharedByTeam() {
  const repo = newRepo();
  repo.git('add', ...repo.ok('init', '--shared', '--harness', 'claude').toCommit);
  repo.git('commit', '-qm', 'Share');
  return repo;
}

test('uninstall keeps a hook that the user has written since init', () => {
  const repo = installed('none', newRepo().write({ '.git/hooks/pre-commit': '#!/usr/bin/env node\n' }, 0o755));
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho new\n' }).ok('init');
  expect(repo.tk('uninstall').stdout).toContain('pre-commit, which no longer runs');
  expect(repo.read('.git/hooks/pre-commit')).toBe('#!/bin/sh\necho new\n');
});

test('a second hook that has to be set aside does not overwrite the first', () => {
  const repo = newRepo();
  for (const name of ['one', 'two'])
    installed('none', repo.write({ '.git/hooks/pre-commit': `#!/usr/bin/env node\n// ${name}\n` }, 0o755));
  expect(repo.run('sh', ['-c', 'cat .git/hooks.before-turnkeeper/*']).stdout).toMatch(/two[\s\S]*one/);
});

test('with core.autocrlf, the shared hooks still run', () => {
  const repo = sharedByTeam();
  repo.git('config', 'core.autocrlf', 'true');
  expect(repo.worktree('side').run('git', ['commit', '--allow-empty', '-m', 'x']).code).toBe(0);
});

test("a teammate's uninstall leaves the team's files, unless it says --shared", () => {
  const repo = sharedByTeam();
  repo.git('clone', '-q', '.', '../mate');
  const mate = installed('claude', repo.beside('mate'));
  mate.ok('uninstall');
  expect(mate.git('status', '--short')).toBe('');
  mate.ok('uninstall', '--shared');
  expect([mate.has(FILES['claude.shared']), mate.has('.husky/pre-commit')]).toEqual([false, false]);
});

test('--shared names every file that has stopped being private', () => {
  expect(installed('codex').ok('init', '--shared', '--harness', 'claude').toCommit).toContain(FILES.codex);
});

test("the user's own untracked settings stay untracked, so that git does not overwrite them", () => {
  const repo = newRepo();
  repo.worktree('team').commit({ [FILES.gemini]: '{"theme":"team"}' });
  installed('gemini', repo.write({ [FILES.gemini]: '{"theme":"mine"}' }));
  expect(repo.git('status', '--short', '-uall')).toBe(`?? ${FILES.gemini}`);
  expect([repo.run('git', ['merge', 'team']).code, repo.read(FILES.gemini)]).toEqual([
    1,
    expect.stringContaining('mine'),
  ]);
  const side = repo.worktree('side');
  expect([
    side.has(FILES.gemini),
    side.git('status', '--short'),
    repo.tk('cleanup', side.path, '--dry-run').code,
  ]).toEqual([true, '', 0]);
  repo.ok('uninstall');
  expect(side.has('.gemini')).toBe(false);
});

test('the next commit brings back what git clean took', () => {
  const repo = installed();
  repo.git('clean', '-xdfq');
  repo.git('commit', '--allow-empty', '-qm', 'x');
  expect(repo.has(FILES.claude)).toBe(true);
});

test('the first hook after init finds the ledger in the cache', () => {
  const watched = watchingGit(installed('claude', withTasks()), '');
  session(watched).stop();
  expect(watched.gitCalls()).toBe(1);
});

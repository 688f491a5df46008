import { renameSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DB, flags } from '../support/fixtures.ts';
import { FILES, fire, hookLine, installed, session } from '../support/hooks.ts';
import { newClones, newRepo, PROJECT } from '../support/scratch.ts';

const snapshot = (repo) =>
  repo.run('sh', ['-c', 'find . -type f ! -path "*cache*" ! -name index -exec cksum {} + | sort']).stdout;
const logs = (name) => `#!/bin/sh\necho "${name} $(cat)" >>"$HOME/ran"\n`;
const ran = (repo) => repo.beside('home').read('ran');
const husky = (repo) => repo.run(process.execPath, [`${PROJECT}/node_modules/husky/bin.js`]);

/** Whether our pre-commit check stops a broken ledger file in this checkout. */
function isGuarded(checkout) {
  checkout.write({ 'work/tasks/ready/bad.md': '---\nno end' }).git('add', 'work');
  const { stderr } = checkout.run('git', ['commit', '-m', 'Bad']);
  checkout.git('rm', '-rfq', 'work');
  return stderr.match(/broken-file/g)?.length === 1;
}

test('init needs no commit, changes nothing the second time or in a dry run, and uninstall undoes it', () => {
  const settings =
    '\uFEFF{\r\n\t// mine\r\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}\r\n}';
  const repo = newRepo()
    .write({ [FILES.claude]: settings })
    .write({ '.git/hooks/pre-commit': logs('mine') }, 0o755);
  const before = snapshot(repo);
  expect(repo.ok('init', '--dry-run').harnesses).toContain('claude');
  expect(snapshot(repo)).toBe(before);

  installed('all', repo);
  const after = snapshot(repo);
  expect([repo.ok('init').changes, snapshot(repo), repo.git('status', '--porcelain')]).toEqual([[], after, '']);
  expect(repo.read(FILES.claude)).toMatch(/^\uFEFF[\s\S]*\/\/ mine[\s\S]*"true"/);
  expect([repo.ok('doctor').fired.length > 30, snapshot(repo)]).toEqual([true, after]);
  repo.ok('uninstall');
  expect(snapshot(repo)).toBe(before);
});

test('uninstall keeps the records', () => {
  const repo = installed();
  repo.ok('ask', 'db', ...flags(DB));
  repo.ok('uninstall');
  expect([repo.ok('attention').items.length, repo.tk('doctor', '--json').reasons]).toEqual([1, ['not-installed']]);
});

test('malformed JSON stops it, with nothing touched', () => {
  const repo = newRepo().write({ [FILES.codex]: '{"hooks": {},}' });
  const before = snapshot(repo);
  expect([repo.tk('init', '--harness', 'claude,codex', '--json').reasons, snapshot(repo)]).toEqual([
    ['malformed-json'],
    before,
  ]);
});

test('hooks fire in old and new worktrees, with spaces, after a move, with no first commit and with node off PATH', () => {
  const repo = newRepo({ name: "it's a repo", empty: true });
  repo.git('init', '-q', '../bin');
  installed('claude', repo);
  expect(isGuarded(repo)).toBe(true);
  repo.commit({ a: 'x' });
  repo.ok('uninstall');
  const old = repo.worktree('old');
  installed('claude', repo).ok('ask', 'db', ...flags(DB));
  renameSync(repo.path, repo.beside('moved here').path);
  const moved = repo.beside('moved here');
  moved.git('worktree', 'repair');
  for (const name of ['git', 'cat', 'mkdir'])
    symlinkSync(moved.run('sh', ['-c', `command -v ${name}`]).stdout.trim(), `${repo.top}/bin/${name}`);
  for (const checkout of [moved, old, moved.worktree('new')].map((each) => each.withEnv({ PATH: `${repo.top}/bin` }))) {
    expect([session(checkout, checkout.path).stop().decision, isGuarded(checkout)]).toEqual(['block', true]);
  }
});

test.each([[[]], [['--shared']]])('every existing git hook keeps running, with its input: init %j', (more) => {
  const [clone] = newClones(1).clones;
  const node = `#!${process.execPath}\nrequire('fs').appendFileSync(process.env.HOME + '/ran', require('path').basename(process.argv[1]) + '\\n');\n`;
  clone.write(
    { '.git/hooks/pre-push': logs('push'), '.git/hooks/pre-commit': node, '.git/hooks/commit-msg': logs('message') },
    0o755,
  );
  clone.write({ '.git/hooks/post-checkout': logs('disabled') }, 0o644).ok('init', '--harness', 'claude', ...more);
  expect(isGuarded(clone)).toBe(true);
  clone.commit({ a: 'x' });
  clone.git('push');
  clone.git('switch', '-c', 'side');
  expect(ran(clone)).toMatch(/^pre-commit\nmessage \npush refs\/heads\/main \w+ refs\/heads\/main \w+\n$/);
  clone.write({ '.git/hooks/commit-msg': '#!/bin/sh\nexit 1\n' });
  expect(clone.run('git', ['commit', '--allow-empty', '-m', 'x']).code).toBe(1);
  clone.ok('uninstall');
  expect([
    clone.read('.git/hooks/pre-commit'),
    clone.run('git', ['config', 'core.hooksPath']).stdout,
    clone.git('status', '--porcelain'),
  ]).toEqual([node, '', '']);
  expect(statSync(`${clone.path}/.git/hooks/post-checkout`).mode & 0o100).toBe(0);
});

test('with husky, both sets of hooks run in new worktrees, on old branches and after npm install', () => {
  const repo = newRepo();
  repo.git('branch', 'older');
  repo.commit({ '.husky/pre-commit': logs('husky') });
  husky(repo);
  installed('claude', repo);
  expect([repo.git('status', '--porcelain'), repo.git('config', 'core.hooksPath'), repo.ok('init').changes]).toEqual([
    '',
    '.husky/_',
    [],
  ]);
  husky(repo);
  const side = repo.worktree('side');
  repo.git('worktree', 'add', '../older', 'older');
  husky(repo);
  expect([repo, side, repo.beside('older')].map(isGuarded)).toEqual([true, true, true]);
  side.commit({ a: 'x' });
  expect(ran(repo)).toBe('husky \n');
  expect(repo.ok('cleanup', '../older').status).toBe('removed');
});

test('a committed hooks folder keeps running and is not edited, also after the clone moves', () => {
  const repo = newRepo().write({ '.githooks/pre-commit': logs('theirs') }, 0o755);
  repo.commit({ '.githooks/pre-commit': logs('theirs') });
  repo.git('config', 'core.hooksPath', '.githooks');
  installed('claude', repo);
  renameSync(repo.path, repo.beside('moved').path);
  const moved = repo.beside('moved');
  for (const checkout of [moved, moved.worktree('side')]) {
    expect([isGuarded(checkout), checkout.git('status', '--porcelain')]).toEqual([true, '']);
    checkout.commit({ a: 'x' });
  }
  moved.ok('uninstall');
  expect([ran(repo), moved.git('config', 'core.hooksPath')]).toEqual(['theirs \ntheirs \n', '.githooks']);
});

test('shared files hold no path, count each event once, and give a teammate one hint', () => {
  const repo = newRepo();
  repo.git('add', ...repo.ok('init', '--shared', '--harness', 'all').toCommit);
  repo.git('commit', '-m', 'Add turnkeeper');
  expect([
    repo.git('status', '--porcelain'),
    repo.run('git', ['grep', '-e', repo.top, '-e', process.execPath]).stdout,
  ]).toEqual(['', '']);
  expect([isGuarded(repo), repo.ok('init', '--shared').changes]).toEqual([true, []]);
  repo.ok('ask', 'db', ...flags(DB));
  const both = (folder, event) =>
    ['claude', 'claude.shared'].map(
      (file) => fire(folder, file, event, { session_id: 's', cwd: folder.path }).answer.decision,
    );
  expect([both(repo, 'Stop'), both(repo, 'Stop')]).toEqual([
    ['block', undefined],
    ['block', undefined],
  ]);

  repo.git('clone', '-q', '.', '../teammate');
  const teammate = repo.beside('teammate');
  husky(teammate);
  const outputs = ['SessionStart', 'SessionStart', 'UserPromptSubmit', 'PreToolUse', 'Stop'].map((event) =>
    fire(teammate, 'claude.shared', event, {}),
  );
  expect(outputs).toMatchObject([
    { code: 0, answer: { systemMessage: expect.stringContaining('turnkeeper init') } },
    ...Array(4).fill({ code: 0, stdout: '' }),
  ]);
  expect(teammate.run('git', ['commit', '--allow-empty', '-m', 'x'])).toMatchObject({ code: 0, stderr: '' });
  expect([isGuarded(installed('all', teammate)), teammate.git('status', '--porcelain')]).toEqual([true, '']);
});

test('the hook line is fixed, because Codex ties its trust to it and teams commit it', () => {
  expect(hookLine(installed('codex'), 'codex', 'Stop')).toBe(
    '(read -r tk tk <.git; set -- "${tk:-.git}"; set -- "${1%/worktrees/*}"; [ -r "$1/turnkeeper/hook" ] || set -- "$(git rev-parse --git-common-dir || echo /dev/null)"; set -- "$1/turnkeeper" codex stop; . "$1/hook") 2>/dev/null || true',
  );
});

test('doctor says what is wrong and how to mend it, and reports missing trust', () => {
  const repo = installed('claude,codex');
  repo.write({ '.git/hooks/pre-push': '#!/bin/sh\n', [FILES.claude]: '{}' });
  const { blockers, trust } = repo.tk('doctor', '--json').json;
  expect([blockers.map(({ reason }) => reason), trust.map(({ harness }) => harness)]).toEqual([
    ['hook-missing', 'hook-missing'],
    ['claude', 'codex'],
  ]);
  repo.run('sh', ['-c', blockers[0].next]);
  repo
    .beside('home')
    .write({ '.claude.json': JSON.stringify({ projects: { [repo.path]: { hasTrustDialogAccepted: true } } }) });
  expect(repo.ok('doctor').trust).toHaveLength(1);
});

test('init upgrades an older copy in place', () => {
  const repo = installed().write({
    '.git/turnkeeper/runtime/agent-hook.cjs': 'old',
    '.git/turnkeeper/runtime/gone.cjs': 'old',
  });
  repo.ok('init');
  expect([repo.tk('doctor').code, repo.has('.git/turnkeeper/runtime/gone.cjs')]).toEqual([0, false]);
});

test('the installed copy starts without extra certificates, and the programs that it starts still get them', () => {
  const repo = installed().withEnv({ NODE_EXTRA_CA_CERTS: '/no such.pem' });
  const agent = ['sh', '-c', 'echo "has $NODE_EXTRA_CA_CERTS"'];
  const { stdout, stderr } = repo.run('.git/turnkeeper/bin/turnkeeper', ['run', 'issue:1', '--', ...agent]);
  expect([stdout.split('\n')[0], stderr]).toEqual(['has /no such.pem', '']);
});

test.each([[[]], [['--shared']]])('a push uploads for git-lfs that came after init %j, and only once', (args) => {
  const tools = newRepo().beside('tools');
  tools.write({ 'git-lfs': '#!/bin/sh\necho "$1 $2 $(cat)" >> "$0.log"' }, 0o755);
  const repo = tools.beside('repo').withEnv({ PATH: `${tools.path}:${tools.env.PATH}` });
  repo.git('init', '-q', '--bare', '../remote.git');
  repo.ok('init', '--harness', 'none', ...args);
  repo.git('push', '-q', '../remote.git', 'main:before');
  repo.write({ '.git/lfs/objects/one': '' }).git('push', '-q', '../remote.git', 'main:after');
  expect(tools.read('git-lfs.log')).toMatch(
    /^pre-push \.\.\/remote\.git refs\/heads\/main \w+ refs\/heads\/after 0+\n$/,
  );
});

import { expect, test } from 'vitest';
import { claimed, DB, flags, submitted } from '../support/fixtures.ts';
import { fire, installed, session, WORKER } from '../support/hooks.ts';
import { newRepo } from '../support/scratch.ts';
import labelled from './commands.json';

function scene() {
  const repo = installed('claude', newRepo({ files: { 'src/index.ts': '' } }));
  repo.git('branch', 'feature/old');
  repo.ok('ask', 'db', ...flags(DB));
  submitted(repo, 'issue:8', undefined, '../safe');
  repo.ok('land', 'issue:8');
  claimed(repo, 'issue:7', '../unsafe').commit({ half: 'x' });
  return repo;
}

test('no model-labelled command gets a wrong verdict through the installed hook line', () => {
  const repo = scene();
  const wrong = (commands, expected, env) =>
    commands.filter((command) => session(repo, 'one', env).tool('Bash', { command })?.permissionDecision !== expected);
  expect({
    missed: [...wrong(labelled.deny, 'deny'), ...wrong(labelled.denyForWorker, 'deny', WORKER)],
    hindered: [...wrong(labelled.allow, undefined), ...wrong(labelled.allowForWorker, undefined, WORKER)],
  }).toEqual({ missed: [], hindered: [] });
});

test('the command that a denial names is one that the guard allows', async () => {
  const { guard } = await import('../../lib/guard/guard.ts');
  const repo = scene().open();
  const named = new Set();
  for (const command of [...labelled.deny, ...labelled.denyForWorker])
    named.add((await guard(repo, { command, worker: true })).blockers[0]?.next);
  for (const command of named)
    expect([command, (await guard(repo, { command, worker: true })).status]).toEqual([expect.any(String), 'allowed']);
});

test('file tools cannot write our state or wiring, and a landed branch may go', () => {
  const repo = scene();
  const write = (file_path) => session(repo).tool('Write', { file_path, content: '' })?.permissionDecision;
  expect(
    ['.git/turnkeeper/receipts/x', '../unsafe/.claude/settings.local.json', 'src/../.git/hooks/pre-commit'].map(write),
  ).toEqual(Array(3).fill('deny'));
  expect(['.claude/settings.json', 'src/turnkeeper.ts', '.git/hooks/commit-msg'].map(write)).toEqual(
    Array(3).fill(undefined),
  );
  repo.git('config', 'alias.ci', 'commit -n');
  expect(
    ['git branch -D work/issue-8', 'git branch -D work/issue-7', 'git ci'].map(
      (command) => repo.tk('guard', command).code,
    ),
  ).toEqual([0, 1, 1]);
});

test('a command that cannot concern us starts no Node, whatever the folder is called', () => {
  const repo = installed('claude', newRepo({ name: 'git/turnkeeper' }));
  const probe = repo.beside('probe').write({ 'mark.cjs': "require('fs').writeFileSync(__dirname + '/started', '')" });
  const env = { NODE_OPTIONS: `--require ${probe.path}/mark.cjs` };
  const startsNode = (command) => {
    fire(repo, 'claude', 'PreToolUse', { cwd: repo.path, tool_name: 'Bash', tool_input: { command } }, env);
    return probe.has('started');
  };
  expect(['npm run format -- digital.ts', 'git status'].map(startsNode)).toEqual([false, true]);
});

test('git clean, forced twice, may not take a worktree inside the checkout', () => {
  const repo = newRepo();
  claimed(repo, 'issue:1', '.claude/worktrees/one').write({ draft: 'x' });
  expect(
    ['git clean -ffdx', 'git clean -fdx', 'git clean -ffdx src'].map((each) => repo.tk('guard', each).code),
  ).toEqual([1, 0, 0]);
});

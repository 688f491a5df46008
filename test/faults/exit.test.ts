import { expect, test } from 'vitest';
import { installed, session } from '../support/hooks.ts';
import { CLI, newRepo } from '../support/scratch.ts';

/** The same folder, where Node runs `code` before anything else. */
const preloading = (folder, code) =>
  folder.withEnv({ NODE_OPTIONS: `--require ${folder.beside('home').write({ 'first.cjs': code }).path}/first.cjs` });

test('commands and hooks let Node end by itself, since a forced exit can deadlock', () => {
  const note = "require('fs').appendFileSync(__dirname + '/ended', process.argv[2] + ' ')";
  const repo = preloading(installed(), `process.on('beforeExit', () => ${note})`);
  repo.tk('init');
  repo.tk('answer', 'nothing', 'Yes');
  session(repo).stop();
  repo.git('commit', '--allow-empty', '-m', 'Nothing');
  expect(repo.beside('home').read('ended')).toBe('init answer agent-hook git-hook ');
});

test('a command that is done ends with its own exit code, whatever still holds the process', () => {
  const repo = preloading(newRepo(), 'setTimeout(() => process.exit(99), 60_000)');
  expect(repo.run(process.execPath, [CLI, 'ask']).code).toBe(2);
});

#!/usr/bin/env node
import type { Script } from './command.ts';
import { load } from './load.ts';

// What the launcher put by goes back, for the programs that we start.
if (process.env.TURNKEEPER_CERTS) process.env.NODE_EXTRA_CA_CERTS = process.env.TURNKEEPER_CERTS;
delete process.env.TURNKEEPER_CERTS;

const argv = process.argv.slice(2);
const script = (name: string) =>
  load<{ default: Script }>(
    `command-${name}`,
    name === 'attention' ? argv.find((word) => /^--(status|line)$/.test(word)) : '',
  ).default;

// Node is left to end by itself: `process.exit` can wait forever on a compiler thread that waits for a collection of
// garbage. The timer fires only if something holds the process, such as the ssh of a git that we stopped.
const start = ({ main }: Pick<Script, 'main'>, args: string[]) =>
  void main(args).then(() => process.getActiveResourcesInfo().length && setTimeout(process.exit, 100).unref());

// Options may come before the command's name, as they do for git.
const at = argv.findIndex((word, index) => !word.startsWith('-') && argv[index - 1] !== '-C');
const name = argv[at];

if (name === 'agent-hook' || name === 'git-hook') {
  start(load(name, argv[name === 'git-hook' ? 1 : 2]), argv.slice(1));
} else if (argv[0] === '--version') {
  console.log(VERSION);
} else if (name === 'help' && COMMANDS.includes(argv[at + 1] ?? '')) {
  void script(argv[at + 1] as string).main(['--help']);
} else if (name === 'help' || argv[0] === '--help' || argv[0] === '-h') {
  const rows = COMMANDS.map((each) => `  ${each.padEnd(11)}${script(each).help.trim().split('\n')[0]}`);
  console.log(
    `Usage: turnkeeper [COMMAND] [--json] [-C DIR] [--help]\n\n${rows.join('\n')}\n\nExample: turnkeeper ask --help`,
  );
} else if (name === undefined) {
  start(script('attention'), argv);
} else if (COMMANDS.includes(name)) {
  start(script(name), argv.toSpliced(at, 1));
} else {
  const message = `There is no command ${JSON.stringify(name)}. See turnkeeper --help.`;
  if (argv.includes('--json'))
    console.log(JSON.stringify({ status: 'refused', blockers: [{ reason: 'usage', message }] }));
  else console.error(`turnkeeper: ${message}`);
  process.exitCode = 2;
}

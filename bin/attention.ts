import { readAttention } from '../lib/attention/attention.ts';
import {
  briefLine,
  describeAttention,
  describeCounts,
  describeUnreadable,
  statusLine,
} from '../lib/attention/describe.ts';
import { EXIT, usageError } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { syncInBackground } from '../lib/board/background.ts';
import { command, warn } from './support/command.ts';

export default command({
  help: `Show what needs the human.

Usage: turnkeeper attention [--brief | --status | --line | --watch | --idle | --record-visible]

  --brief           a line for each item, with its id
  --status          one line of counts for scripts, from this clone alone
  --line            a few words for a status line or prompt, or nothing when all is clear
  --watch           a live view that rings; with --json, one event a line
  --idle            exit 0 only if nothing is open, locked, running or unaccounted for
  --record-visible  earn receipts for a reply, on standard input, that the human has been shown

It exits 3 when something cannot be read.

Example: turnkeeper attention --brief`,
  flags: {
    brief: 'switch',
    status: 'switch',
    line: 'switch',
    watch: 'switch',
    idle: 'switch',
    'record-visible': 'switch',
  },
  most: 0,
  async run({ repo, flags }) {
    const modes = Object.keys(flags).filter((name) => name !== 'json' && name !== 'directory');
    if (modes.length > 1) throw usageError(`--${modes.join(' and --')} cannot be combined.`);
    if (flags.watch) return (await import('./support/watch.ts')).watch(repo, flags.json);
    if (flags.idle) return (await import('./support/supervisors.ts')).idle(repo);
    if (flags['record-visible']) return (await import('./support/supervisors.ts')).recordReply(repo);

    const isQuick = flags.status || flags.line;
    const result = isQuick
      ? readAttention(repo)
      : await (await import('../lib/attention/survey.ts')).surveyAttention(repo);
    const unknown = result.status === 'unknown' && describeUnreadable(result.unreadable);
    const code = unknown ? EXIT.unknown : EXIT.done;
    if (flags.status && unknown && !flags.json) warn(unknown);
    if (flags.status) return { result, code, text: statusLine(result) };
    if (flags.line) syncInBackground(repo, { args: ['--receive-only'] });
    if (flags.line) return { result, code, text: joined([unknown && 'state unknown', describeCounts(result)], ', ') };
    const brief = flags.brief && result.status !== 'clear' && joined([unknown, ...result.items.map(briefLine)]);
    return { result, code, text: flags.json ? '' : brief || describeAttention(result), view: true };
  },
});

import { parseItem } from '../lib/base/items.ts';
import { describeBlocker, EXIT, usageError } from '../lib/base/refusal.ts';
import { joined } from '../lib/base/text.ts';
import { checkHandoff, findRound } from '../lib/handoff/check.ts';
import { REASONS } from '../lib/handoff/note.ts';
import { describeHandoff, showHandoff } from '../lib/handoff/show.ts';
import { checkedReason, handoffHeader } from '../lib/handoff/write.ts';
import { handOff, seal } from '../lib/work/handoff.ts';
import { command, leftOutNote } from './support/command.ts';

export default command({
  help: `Leave, check and read the note for an item's next attempt.

Usage: turnkeeper handoff write ITEM --reason R --summary S --remaining T [--evidence E]
       turnkeeper handoff write ITEM --template     print the header that a note committed now must have
       turnkeeper handoff check ITEM                exit 0 only if the committed note is true
       turnkeeper handoff seal ITEM [--reason R]    commit leftover work, and an emergency note if need be
       turnkeeper handoff show ITEM                 the note, the commits since, and whether it is current

R is one of ${REASONS.join(', ')}.
Name the attempt with --attempt ID, or with --base REV --started-at TIME if you manage branches yourself.

Example: turnkeeper handoff write issue:57 --reason turn_limit --summary 'Flat rows export.' --remaining 'Escape newlines.'`,
  flags: {
    reason: 'text',
    summary: 'text',
    remaining: 'text',
    evidence: 'text',
    template: 'switch',
    attempt: 'text',
    base: 'text',
    'started-at': 'text',
  },
  most: 2,
  run(call) {
    const action = call.need(0, 'write, check, seal or show');
    if (!['write', 'check', 'seal', 'show'].includes(action))
      throw usageError(`handoff takes write, check, seal or show, not "${action}".`);
    const item = parseItem(call.need(1, 'ITEM').replace(/^#?(?=\d+$)/, 'issue:'));
    const { repo } = call;
    const flags = { ...call.flags, startedAt: call.flags['started-at'] };
    if (action === 'write' && !flags.template) {
      const result = handOff(repo, item, flags, flags);
      return {
        result,
        text: result.commit
          ? `Committed ${result.path}.`
          : "The note is in this worktree's outbox. The next hook commits it, so end your turn.",
      };
    }
    if (action === 'seal') {
      const result = seal(repo, item, flags);
      const text = [
        result.commit ? `Sealed the leftover work as ${result.commit.slice(0, 12)}.` : 'There was no leftover work.',
        result.emergencyNote && 'Wrote an emergency note.',
      ];
      return { result, text: joined([...text, leftOutNote(result.leftOut)]) };
    }
    const round = findRound(repo, item, flags);
    if (action === 'write') {
      const header = handoffHeader(repo, round, checkedReason(flags.reason ?? 'turn_limit'));
      return { result: { status: 'template', header } as { status: string }, text: header };
    }
    if (action === 'show') {
      const result = showHandoff(repo, round);
      return { result, text: describeHandoff(result), code: result.note ? EXIT.done : EXIT.refused };
    }
    const result = checkHandoff(repo, round);
    const verdict =
      result.blockers.map(describeBlocker).join('\n') ||
      `Accepted. The last work commit is ${result.expected}, and the note names ${result.found}.`;
    return {
      result,
      text: joined([verdict, ...result.warnings.map((warning) => `Warning: ${warning}`)]),
      code: result.blockers.length ? EXIT.refused : EXIT.done,
    };
  },
});

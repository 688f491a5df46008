import { describeUnreadable } from '../lib/attention/describe.ts';
import { EXIT } from '../lib/base/refusal.ts';
import { count, joined } from '../lib/base/text.ts';
import { sync } from '../lib/work/sync.ts';
import { command } from './support/command.ts';

export default command({
  help: `Publish outboxes, and exchange decisions, waits and answers with the arbiter.

Usage: turnkeeper sync [--receive-only]

Hooks run it in the background. It exits 3 when the arbiter cannot be reached.

Example: turnkeeper sync`,
  flags: { 'receive-only': 'switch' },
  most: 0,
  async run({ repo, flags }) {
    const result = await sync(repo, { receiveOnly: flags['receive-only'] });
    const { status, sent, received, published, unreadable } = result;
    const text = joined([
      published && `Published ${count(published, 'outbox file')}.`,
      status === 'local'
        ? 'This clone names no arbiter, so nothing is sent.'
        : `Sent ${count(sent, 'record')} and received ${received}.`,
      unreadable.length && describeUnreadable(unreadable),
    ]);
    return { result, text, code: unreadable.length ? EXIT.unknown : EXIT.done };
  },
});

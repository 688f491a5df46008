import { briefLine, describeAttention, describeUnreadable } from '../../lib/attention/describe.ts';
import { watchAttention } from '../../lib/attention/watch.ts';
import { writeAll } from '../../lib/base/files.ts';
import { plain, safeJson } from '../../lib/base/text.ts';
import { now } from '../../lib/base/time.ts';
import type { Repo } from '../../lib/git/repo.ts';
import { isTerminal, print } from './command.ts';
import { dress } from './screen.ts';

const [CLEAR, BELL] = ['\u001b[H\u001b[2J', '\u0007'];

/** A live view on a terminal, and a line for each event anywhere else. It runs until it is stopped. */
export async function watch(repo: Repo, json = false): Promise<undefined> {
  const live = !json && isTerminal('stdout');
  let drawn = '';
  for await (const { attention, events } of watchAttention(repo)) {
    if (live) {
      const rows = (await dress(describeAttention(attention))).split('\n');
      const height = Math.max(3, process.stdout.rows || 24);
      const screen = (
        rows.length < height ? rows : [...rows.slice(0, height - 2), `… ${rows.length - height + 2} more lines`]
      ).join('\n');
      writeAll(1, `${screen === drawn ? '' : `${CLEAR}${screen}\n`}${events.some(({ ring }) => ring) ? BELL : ''}`);
      drawn = screen;
    } else {
      for (const { item, ...event } of events) {
        if (json) print(safeJson({ ...item, ...event, at: now() }));
        else
          print(
            plain(
              `${event.event}: ${item ? briefLine(item) : event.unreadable?.length ? describeUnreadable(event.unreadable) : 'everything can be read again'}`,
            ),
          );
      }
    }
  }
}

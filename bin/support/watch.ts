import { briefLine, describeAttention, describeCounts, describeUnreadable } from '../../lib/attention/describe.ts';
import type { Attention } from '../../lib/attention/items.ts';
import { watchAttention } from '../../lib/attention/watch.ts';
import { cli } from '../../lib/base/cli.ts';
import { writeAll } from '../../lib/base/files.ts';
import { compare, joined, plain, safeJson } from '../../lib/base/text.ts';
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
      const screen = await fitted(attention, Math.max(3, process.stdout.rows || 24) - 1);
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

/** Where the whole view does not fit, each item gets a line, the newest first. */
async function fitted(attention: Attention, height: number): Promise<string> {
  const whole = await dress(describeAttention(attention));
  if (whole.split('\n').length <= height) return whole;
  const { items, unreadable } = attention;
  const brief = joined([
    `Open: ${describeCounts(attention)}. For the whole text: ${cli('attention')}`,
    unreadable.length && describeUnreadable(unreadable),
    ...items
      .toSorted((a, b) => compare(b.since ?? '~', a.since ?? '~'))
      .slice(0, height)
      .map(briefLine),
  ]);
  return (await dress(brief)).split('\n').slice(0, height).join('\n');
}

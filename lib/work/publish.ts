import { join } from 'node:path';
import { actingAttempt, saveAttempt } from '../attempts/attempts.ts';
import { quietly, removeFile } from '../base/files.ts';
import { parseItem } from '../base/items.ts';
import { withMutex } from '../base/mutex.ts';
import { isRefusal, messageOf, Refusal, type Unreadable } from '../base/refusal.ts';
import { briefingOf } from '../board/briefing.ts';
import { clearWait, putWait } from '../board/decisions.ts';
import { spareKey } from '../board/records.ts';
import { openCheckout, type Repo } from '../git/repo.ts';
import { findRound } from '../handoff/check.ts';
import { checkedHandoff, writeHandoff } from '../handoff/write.ts';
import { type Posted, readEntry } from '../outbox/outbox.ts';
import { raiseDecision } from './ask.ts';
import { reportFinished } from './complete.ts';
import { notHolder } from './release.ts';

/** Carries out what sandboxed agents left in outboxes. An entry that cannot be published stays, and is named. */
export function publish(repo: Repo, posted: Posted[]): Promise<Unreadable[]> {
  return withMutex(join(repo.stateDir, 'outbox.mutex'), () =>
    posted.flatMap((each) => {
      // Another hook may have published it, or the agent replaced it.
      const isCurrent = () => quietly(() => readEntry(each.path))?.uid === each.entry.uid;
      try {
        if (isCurrent()) carryOut(each.root === repo.root ? repo : openCheckout(repo, each.root), each);
        if (isCurrent()) removeFile(each.path);
        return [];
      } catch (error) {
        return { source: each.path, problem: messageOf(error) };
      }
    }),
  );
}

function carryOut(checkout: Repo, { entry }: Posted): void {
  const { id, uid: source } = entry;
  if (entry.kind === 'clear') clearWait(checkout, id);
  else if (entry.kind === 'wait')
    putWait(checkout, { id, source, askedBy: entry.askedBy, title: entry.title, nextCheck: entry.nextCheck });
  else if (entry.kind === 'ask') {
    const decision = {
      id,
      source,
      ...briefingOf(entry),
      askedBy: entry.askedBy,
      blocks: entry.blocks.map((text) => parseItem(text).id),
    };
    try {
      raiseDecision(checkout, decision);
    } catch (error) {
      if (!isRefusal(error, 'key-taken')) throw error;
      // The agent is no longer there to choose another key.
      raiseDecision(checkout, { ...decision, id: spareKey(id, source) });
    }
  } else {
    const item = parseItem(id);
    const attempt = actingAttempt(checkout, item);
    if (!attempt || attempt.state === 'review') throw new Refusal(notHolder(item));
    if (entry.kind === 'handoff') writeHandoff(checkout, findRound(checkout, item), checkedHandoff(entry));
    // It was requeued first, which saved the work. The report is kept with the attempt.
    else if (attempt.state === 'ended') saveAttempt(checkout, { ...attempt, report: entry.report });
    else reportFinished(checkout, attempt, entry.report);
  }
}

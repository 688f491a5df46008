import type { Unreadable } from '../base/refusal.ts';
import type { Repo } from '../git/repo.ts';
import { liveQuestions, unappliedAnswers } from '../ledger/questions.ts';
import { type Holder, readHolders } from '../locks/locks.ts';
import { readStanding } from './standing.ts';
import { finishedLocks, listLeftovers, type Swept } from './sweep.ts';

export type Claim = Holder & { item: string; submitted?: string };

export interface WorkStatus {
  status: 'ok' | 'unknown';
  inFlight: Claim[];
  awaitingMerge: Claim[];
  /** On the trunk, with the lock not yet released. */
  finished: Claim[];
  leftovers: Swept['cleared'];
  /** `board` answers wait for `complete` to write them into the item. `sidecar` answers need `answer --apply`. */
  unappliedAnswers: { item: string; question: string; where: 'sidecar' | 'board' }[];
  unreadable: Unreadable[];
}

export async function readWorkStatus(repo: Repo): Promise<WorkStatus> {
  const standing = await readStanding(repo);
  const { ledger, board, shared, unreadable } = standing;
  const locks = [...standing.locks.values()];
  const holders = await readHolders(
    repo,
    shared,
    locks.map(({ oid }) => oid),
  );
  const finished = new Set((await finishedLocks(repo, standing)).map(({ entry }) => entry));
  const status: WorkStatus = {
    status: unreadable.length ? 'unknown' : 'ok',
    inFlight: [],
    awaitingMerge: [],
    finished: [],
    leftovers: listLeftovers(ledger),
    unappliedAnswers: [],
    unreadable,
  };
  for (const [index, { item, entry, oid }] of locks.entries()) {
    const submission = item && board.record(item)?.submission;
    const submitted = submission?.lock === oid ? submission.head : undefined;
    status[finished.has(entry) ? 'finished' : submitted ? 'awaitingMerge' : 'inFlight'].push({
      item: item?.id ?? entry,
      ...holders[index],
      submitted,
    });
  }
  for (const entry of ledger.entries.values()) {
    const answers = board.answers(entry.item);
    const onBoard = answers.length
      ? liveQuestions(entry).filter(({ key }) => answers.some((each) => each.key === key))
      : [];
    for (const [where, questions] of [
      ['sidecar', entry.sidecar ? unappliedAnswers(entry, answers) : []],
      ['board', onBoard],
    ] as const) {
      status.unappliedAnswers.push(
        ...questions.map(({ briefing }) => ({ item: entry.item.id, question: briefing.choice, where })),
      );
    }
  }
  return status;
}

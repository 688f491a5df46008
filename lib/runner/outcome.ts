import { join } from 'node:path';
import { type Attempt, readAttempt } from '../attempts/attempts.ts';
import { saveWork } from '../attempts/save-work.ts';
import { readAttention } from '../attention/attention.ts';
import { type Attention, itemsOf } from '../attention/items.ts';
import type { Item } from '../base/items.ts';
import { type Blocker, isRefusal, messageOf, Refusal } from '../base/refusal.ts';
import { itemKey, updateItem } from '../board/item-records.ts';
import { readRecord } from '../board/store.ts';
import { syncBoard, trySync } from '../board/sync.ts';
import type { Repo } from '../git/repo.ts';
import { checkHandoff, roundOf } from '../handoff/check.ts';
import { sealHandoff } from '../handoff/write.ts';
import { ask } from '../work/ask.ts';
import { bounce } from '../work/bounce.ts';
import { complete } from '../work/complete.ts';
import { ownership, putDown } from '../work/release.ts';
import { closeLog, openLog } from '../work/shell.ts';
import { stuck, unstoppable } from './briefings.ts';
import { rescue } from './rescue.ts';
import type { Ending } from './supervise.ts';
import { readVerdict } from './verdict.ts';

export interface Outcome {
  outcome:
    | 'completed'
    | 'handed-off'
    | 'asked'
    | 'waiting'
    | 'released'
    | 'cancelled'
    | 'verify-failed'
    | 'review-failed'
    | 'crashed'
    | 'no-outcome'
    | 'timed-out'
    | 'interrupted'
    | 'unstoppable';
  /** What `answer` takes, if the human was asked. */
  decision?: string;
  /** The cause of a failure, as it was. */
  reason?: string;
  message?: string;
  submitted?: string;
  leftOut?: string[];
  /** The branch that keeps a rebase or merge that the agent left halfway, or work that it did elsewhere. */
  rescued?: string;
}

export interface Finished {
  checkout: Repo;
  item: Item;
  attemptId: string;
  ending: Ending;
  /** Runs the review command with its output going to a file descriptor. */
  review?(output: number): Promise<Ending>;
}

const FAILURES_BEFORE_ASKING = 3;

/** Turns how the agent ended, and what it recorded, into one outcome. The work is saved before any lock goes. */
export async function settle(finished: Finished): Promise<Outcome> {
  const { checkout, attemptId, ending } = finished;
  const attempt = readAttempt(checkout, attemptId) as Attempt;
  if (ending.survivors.length) return keepLocked(finished, ending.survivors);
  const rescued = rescue(checkout, attempt);
  // What was set aside is not on the branch, so the branch is not finished.
  const isFinished = attempt.report !== undefined && !rescued;
  const saved = { ...save(finished, ending.stoppedBy ?? (isFinished ? 'finished' : 'ended')), rescued };
  if (attempt.state === 'ended' && attempt.asked) return { outcome: 'asked', decision: attempt.asked, ...saved };
  if (attempt.state === 'ended') return { ...(await gaveUp(finished, attempt)), ...saved };
  if (ending.stoppedBy === 'interrupt') return { ...(await release(finished, { outcome: 'interrupted' })), ...saved };
  return { ...(isFinished ? await submit(finished) : await unfinished(finished, attempt)), ...saved };
}

async function submit(finished: Finished): Promise<Outcome> {
  const { checkout, item, attemptId, review } = finished;
  if (review) {
    const log = openLog(join(checkout.gitDir, 'turnkeeper-review.log'));
    const ending = await review(log);
    const output = closeLog(log, 1 << 20);
    if (ending.survivors.length) return keepLocked(finished, ending.survivors);
    save(finished, 'reviewed');
    if (ending.stoppedBy === 'interrupt') return release(finished, { outcome: 'interrupted' });
    const verdict = readVerdict(output);
    const reason = verdict.status === 'approved' && ending.exitCode !== 0 ? 'reviewer-failed' : verdict.status;
    const what =
      reason === 'rejected'
        ? 'the reviewer rejected it'
        : reason === 'reviewer-failed'
          ? 'the reviewer failed'
          : `the reviewer's verdict was ${reason.slice(8).replace('-', ' ')}`;
    const detail =
      'findings' in verdict && reason === 'rejected'
        ? verdict.findings.join('; ')
        : `The reviewer ${describeEnding(ending)}. Its output ends: ${output.slice(-600)}`;
    if (reason !== 'approved') return raise(finished, { outcome: 'review-failed', reason }, what, detail);
  }
  try {
    const completed = await complete(checkout, item, { attempt: attemptId });
    const submitted = 'submitted' in completed ? completed.submitted : undefined;
    return { outcome: 'completed', submitted, decision: askedIn(readAttention(checkout), attemptId) };
  } catch (error) {
    if (isRefusal(error, 'cancelled')) return release(finished, { outcome: 'cancelled' });
    if (
      !(error instanceof Refusal) ||
      ['held', 'not-locked', 'arbiter-unreachable'].some((reason) => isRefusal(error, reason))
    )
      throw error;
    const { reason, command, exitCode, output } = error.blockers[0] as Blocker;
    const detail = command
      ? `${command} exited ${exitCode}. Its output ends: ${String(output).slice(-1200)}`
      : messageOf(error);
    return raise(
      finished,
      { outcome: 'verify-failed', reason },
      command ? 'the verify command failed' : 'it could not be submitted',
      detail,
    );
  }
}

const askedIn = (attention: Attention, attempt: string): string | undefined =>
  itemsOf(attention, 'decision').find(({ askedBy }) => askedBy?.attempt === attempt)?.id;

async function unfinished(finished: Finished, attempt: Attempt): Promise<Outcome> {
  const { checkout, item, ending } = finished;
  const attention = readAttention(checkout);
  const decision = askedIn(attention, attempt.id);
  if (decision) return release(finished, { outcome: 'asked', decision });
  const round = roundOf(checkout, item, attempt);
  const [problem] = checkHandoff(checkout, round).blockers;
  if (!problem) return release(finished, { outcome: 'handed-off' });
  if (
    !ending.stoppedBy &&
    ending.exitCode === 0 &&
    itemsOf(attention, 'wait').some(({ askedBy }) => askedBy?.attempt === attempt.id)
  ) {
    return release(finished, { outcome: 'waiting' });
  }

  if (ending.stoppedBy) sealHandoff(checkout, round, 'time_limit');
  const rejected = !['no-note', 'earlier-round'].includes(problem.reason);
  const outcome = ending.stoppedBy ? 'timed-out' : ending.exitCode === 0 ? 'no-outcome' : 'crashed';
  const message = `The agent ${describeEnding(ending)}, and recorded no outcome.${rejected ? ` Its note was rejected: ${problem.message}` : ''}`;
  const failures = failuresWithThis(finished);
  // A crash holds no judgement, so there is nothing to ask until it has become a pattern.
  const failed: Outcome = { outcome, message, reason: rejected ? problem.reason : undefined };
  return failures < FAILURES_BEFORE_ASKING
    ? release(finished, failed, failures)
    : raise(finished, failed, `${failures} runs in a row failed`, message);
}

const failuresWithThis = ({ checkout, item }: Finished): number =>
  (readRecord(checkout, 'item', item.entry)?.failures ?? 0) + 1;

/** An agent that gives the item back with no note would be started on it again for ever, so that counts as a failure. */
async function gaveUp(finished: Finished, attempt: Attempt): Promise<Outcome> {
  const { checkout, item } = finished;
  if (attempt.outcome !== 'released' || checkHandoff(checkout, roundOf(checkout, item, attempt)).blockers.length === 0)
    return { outcome: 'released' };
  const failures = failuresWithThis(finished);
  updateItem(checkout, item, { failures: failures % FAILURES_BEFORE_ASKING });
  await trySync(checkout, [itemKey(item)]);
  if (failures < FAILURES_BEFORE_ASKING) return { outcome: 'released' };
  const briefing = stuck(
    item,
    `${failures} runs in a row got nowhere`,
    'The last agent gave the item back, and left no note.',
  );
  const { id } = await ask(checkout, `${item.entry.slice(0, 100)}-given-back`, { ...briefing, blocks: [item.id] });
  return { outcome: 'released', decision: id };
}

async function release({ checkout, item, attemptId }: Finished, outcome: Outcome, failures = 0): Promise<Outcome> {
  const owned = await ownership(checkout, item, attemptId);
  updateItem(checkout, item, { resume: item.type === 'issue', ...(outcome.outcome !== 'interrupted' && { failures }) });
  // The arbiter must have the question, and the count, before another machine can claim.
  await syncBoard(checkout, [itemKey(item)]);
  await putDown(checkout, owned, outcome.decision ? 'bounced' : 'released');
  return outcome;
}

async function raise(
  { checkout, item, attemptId }: Finished,
  outcome: Outcome,
  what: string,
  detail: string,
): Promise<Outcome> {
  updateItem(checkout, item, { failures: 0 });
  await syncBoard(checkout, [itemKey(item)]);
  const { id } = await bounce(checkout, item, stuck(item, what, detail), { attempt: attemptId });
  return { message: `${what}: ${detail}`, ...outcome, decision: id };
}

async function keepLocked(finished: Finished, pids: number[]): Promise<Outcome> {
  const { checkout, item } = finished;
  const { id, choice } = await ask(checkout, `${item.entry.slice(0, 100)}-unstoppable`, unstoppable(item, pids));
  return { outcome: 'unstoppable', decision: id, message: choice, ...save(finished, 'unstoppable') };
}

function save({ checkout, item, attemptId: id }: Finished, status: string): { leftOut: string[] } {
  const { branch } = readAttempt(checkout, id) as Attempt;
  return { leftOut: saveWork(checkout, { id, slug: item.slug, status, branch }).leftOut };
}

function describeEnding({ stoppedBy, signal, exitCode }: Ending): string {
  if (stoppedBy) return 'was stopped at the deadline';
  return signal ? `was killed by ${signal}` : `exited ${exitCode}`;
}

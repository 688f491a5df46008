import { join, relative } from 'node:path';
import type { Shared } from '../arbiter/shared.ts';
import { type Attempt, actingAttempt, checkoutOf, saveAttempt } from '../attempts/attempts.ts';
import { forgetUnfinished, markUnfinished } from '../attempts/end.ts';
import { liveJob } from '../attempts/jobs.ts';
import { leftoverWork, requireSettled, saveWork } from '../attempts/save-work.ts';
import { cli } from '../base/cli.ts';
import type { Item } from '../base/items.ts';
import { messageOf, Refusal } from '../base/refusal.ts';
import { now } from '../base/time.ts';
import { itemKey, updateItem } from '../board/item-records.ts';
import { readRecord } from '../board/store.ts';
import { pullBoard, trySync } from '../board/sync.ts';
import type { Changes } from '../git/commits.ts';
import { resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { commitHere } from '../git/worktrees.ts';
import { isSandboxed } from '../git/writable.ts';
import { readNote } from '../handoff/check.ts';
import { notePath } from '../handoff/note.ts';
import { completeEdit, onlyChanged } from '../ledger/edits.ts';
import { type Opened, openEntries } from '../ledger/files.ts';
import { roleOf } from '../ledger/layout.ts';
import { post } from '../outbox/outbox.ts';
import { mergeBase, pushBranch } from './branches.ts';
import { notHolder, ownership } from './release.ts';
import { closeLog, openLog, shell } from './shell.ts';

export interface CompleteOptions {
  attempt?: string;
  /** The agent's final report. Its `## Decisions` block goes into the item. */
  report?: string;
  /** The file that the report came from, which need not be committed. */
  reportPath?: string;
}

export type Completed =
  /** Under `run`, or in a sandbox, the agent only says that it is finished. */
  | { status: 'reported'; item: string }
  | { status: 'submitted'; item: string; branch: string; submitted: string; leftOut: string[]; unsent?: string };

/** Verifies the caller's work and submits it. The lock stays until the work is on the trunk. */
export async function complete(repo: Repo, item: Item, options: CompleteOptions = {}): Promise<Completed> {
  const acting = actingAttempt(repo, item, options.attempt);
  const job = acting && liveJob(repo, acting.id);
  if (acting?.state === 'active' || acting?.state === 'submitted') {
    const sandboxed = isSandboxed(repo);
    if (sandboxed) post(repo, { kind: 'finished', id: item.id, report: options.report ?? '' });
    else if (job && job.runner.pid !== process.pid) reportFinished(repo, acting, options.report ?? '');
    if (sandboxed || (job && job.runner.pid !== process.pid)) return { status: 'reported', item: item.id };
  }
  const first = await holding(repo, item, options.attempt);
  const { checkout, leftOut } = requireCommitted(repo, item, first.attempt, options.reportPath);
  const { verify } = first.shared.settings;
  if (verify) await runVerify(checkout, first.attempt, verify);

  // Verifying can take long enough for the lock to change hands.
  const { shared, attempt } = verify ? await holding(repo, item, options.attempt) : first;
  if (shared.remote && shared.remoteRefs) await pullBoard(repo, shared.remote, shared.remoteRefs);
  const head = resolveCommit(checkout, 'HEAD') as string;
  const base = mergeBase(repo, head, ...shared.trunk.tips);
  const changes = ledgerChanges(repo, item, shared, [head, base], options.report ?? attempt.report);
  if (readNote(repo, item, head) !== undefined) changes.set(notePath(item), null);
  const submitted = changes.size ? commitHere(checkout, changes, `Complete ${item.id}`) : head;
  // Once merged, the same submission would look empty.
  const submittedOn = (submitted === attempt.submitted && attempt.submittedOn) || base;
  const saved = saveAttempt(repo, { ...attempt, state: 'submitted', submitted, submittedOn, report: undefined });
  forgetUnfinished(repo, (entry) => entry === item.entry);
  updateItem(repo, item, {
    submission: { lock: attempt.lock as string, head: submitted, base: submittedOn, at: now() },
    resume: false,
    failures: 0,
  });
  const unpushed = await pushBranch(repo, shared, saved).then(() => undefined, messageOf);
  return {
    status: 'submitted',
    item: item.id,
    branch: attempt.branch,
    submitted,
    leftOut,
    unsent: (await trySync(repo, [itemKey(item)])) ?? unpushed,
  };
}

export function reportFinished(repo: Repo, attempt: Attempt, report: string): void {
  markUnfinished(repo, attempt);
  saveAttempt(repo, { ...attempt, state: 'active', report });
}

async function holding(repo: Repo, item: Item, id: string | undefined) {
  const owned = await ownership(repo, item, id);
  if (!owned.held) throw new Refusal(notHolder(item));
  return owned;
}

/** What is verified must be what is submitted. */
function requireCommitted(repo: Repo, item: Item, attempt: Attempt, reportPath = '') {
  const checkout = checkoutOf(repo, attempt);
  if (!checkout) {
    throw new Refusal({
      reason: 'no-checkout',
      message: `The checkout of ${attempt.id} is gone.`,
      next: cli(`requeue ${item.id}`),
    });
  }
  requireSettled(checkout, attempt.branch);
  // An agent that could only report may not have been able to commit.
  if (attempt.report !== undefined) saveWork(checkout, { id: attempt.id, slug: item.slug, status: 'finished' });
  const { paths: left, leftOut } = leftoverWork(checkout);
  const paths = left.filter((path) => path !== relative(checkout.cwd, reportPath));
  if (paths.length === 0) return { checkout, leftOut };
  const message = `Commit or ignore these first, or they would not be submitted: ${paths.slice(0, 20).join(', ')}.`;
  throw new Refusal({ reason: 'unsaved-work', message, next: 'git status', paths });
}

async function runVerify(checkout: Repo, attempt: Attempt, command: string): Promise<void> {
  const path = join(checkout.gitDir, 'turnkeeper-verify.log');
  const log = openLog(path);
  const $ = await shell({ cwd: checkout.cwd, env: checkout.env, stdio: ['ignore', log, log] });
  const { exitCode, signal } = await $`exec sh -c ${command}`;
  const output = closeLog(log, 2000);
  if (exitCode === 0) return;
  const message = `The verify command (${command}) ${signal ? `was stopped by ${signal}` : `exited ${exitCode}`}. Its output is in ${path}, and ends:\n${output}`;
  throw new Refusal({
    reason: 'verify-failed',
    message,
    next: cli(`complete ${attempt.item}`),
    command,
    exitCode,
    output,
  });
}

function ledgerChanges(
  repo: Repo,
  item: Item,
  { trunk }: Shared,
  [head, base]: [string, string],
  report?: string,
): Changes {
  if (item.type === 'issue') return new Map();
  const [ours, old, theirs] = openEntries(
    repo,
    [head, base, trunk.tip as string].map((at) => ({ item, at })),
  ) as [Opened, Opened, Opened];
  if (isAbandoned(theirs)) {
    const message = `${item.id} was cancelled on the trunk meanwhile, and completing it would undo that.`;
    throw new Refusal({ reason: 'cancelled', message, next: cli(`release ${item.id}`) });
  }
  // The work itself may be to cancel the item.
  if (isAbandoned(ours)) return new Map();
  // Where the branch has left the item alone, the trunk's later wording is the one to keep.
  const untouched = JSON.stringify([...ours.texts]) === JSON.stringify([...old.texts]);
  const edit = completeEdit(
    untouched && theirs.files.length ? theirs : ours,
    readRecord(repo, 'item', item.entry)?.answers ?? [],
    report,
  );
  return onlyChanged(ours, [...[...ours.texts.keys()].map((path) => [path, null] as const), ...edit]);
}

const isAbandoned = ({ files }: Opened): boolean => files.some(({ folder }) => roleOf(folder) === 'abandoned');

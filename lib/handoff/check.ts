import { type Attempt, actingAttempt, attemptsOf } from '../attempts/attempts.ts';
import { cli } from '../base/cli.ts';
import type { Item } from '../base/items.ts';
import { LIMITS } from '../base/limits.ts';
import { type Blocker, Refusal, usageError } from '../base/refusal.ts';
import { count, shellQuote } from '../base/text.ts';
import { readTexts } from '../git/objects.ts';
import { resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { formProblems, isCommitName, notePath, parseHeader, parseStart } from './note.ts';
import { type Bounds, isOurNote, lastWorkCommit, readSteps, type Step } from './walk.ts';

/** Which attempt a handoff command is about: a recorded one, or the one that a supervisor describes. */
export interface Whose {
  attempt?: string;
  base?: string;
  startedAt?: string;
}

export interface Round {
  item: Item;
  bounds: Bounds;
  tip: string;
  attempt?: Attempt;
}

export interface Checked {
  status: 'accepted' | 'refused';
  item: string;
  path: string;
  /** The commit that the note was read from. */
  commit?: string;
  expected?: string;
  found?: string;
  blockers: Blocker[];
  warnings: string[];
}

export function findRound(repo: Repo, item: Item, whose: Whose = {}): Round {
  if (whose.base !== undefined) {
    const [base, tip] = [resolveCommit(repo, whose.base), resolveCommit(repo, 'HEAD')];
    if (!base || !tip) throw usageError(`--base ${whose.base} is not a commit of this repository.`);
    return { item, tip, bounds: { base, startedAt: whose.startedAt ?? '' } };
  }
  const attempt = actingAttempt(repo, item, whose.attempt) ?? attemptsOf(repo, item).at(-1);
  if (attempt) return roundOf(repo, item, { ...attempt, startedAt: whose.startedAt ?? attempt.startedAt });
  const message = `${item.id} has no attempt in this clone. Claim it, or pass --base REV --started-at TIME.`;
  throw new Refusal({ reason: 'no-attempt', message, next: cli(`claim ${item.id}`) });
}

export function roundOf(repo: Repo, item: Item, attempt: Attempt): Round {
  const tip = resolveCommit(repo, `refs/heads/${attempt.branch}`);
  if (tip) return { item, tip, attempt, bounds: attempt };
  throw new Refusal({
    reason: 'branch-missing',
    message: `The attempt's branch ${attempt.branch} is gone.`,
    recorded: attempt.branch,
  });
}

/** Says whether the attempt's note is true. It reads the note from its commit, never from the working tree. */
export function checkHandoff(repo: Repo, round: Round): Checked {
  const steps = readSteps(repo, round.item, round.tip, round.bounds);
  return judge(round, steps, readNote(repo, round.item, steps.find(isOurNote)?.oid ?? round.tip));
}

/** Null for a note past the size limit. The empty string stands for the index. */
export const readNote = (repo: Repo, item: Item, commit: string): string | null | undefined =>
  readTexts(repo, [`${commit}:${notePath(item)}`], LIMITS.document)[0];

/** The verdict on a line of commits, given the text of the newest note on it. */
export function judge(round: Round, steps: Step[], text: string | null | undefined): Checked {
  const { item, bounds } = round;
  const path = notePath(item);
  const at = steps.findIndex(isOurNote);
  const step = steps[at];
  const next = writeCommand(round);
  const refuse = (reason: string, message: string): Checked => ({
    status: 'refused',
    item: item.id,
    path,
    blockers: [{ reason, message, next }],
    warnings: [],
  });
  if (text === undefined) return refuse('no-note', `No commit of this attempt holds ${path}.`);
  if (!step) return refuse('earlier-round', `${path} is from an earlier round. This attempt has committed no note.`);
  if (text === null) return refuse('too-large', `${path} is larger than the limit of 1 MB.`);

  const header = parseHeader(text);
  const blockers = formProblems(header, item);
  const [expected, found] = [lastWorkCommit(steps.slice(at + 1), step.parent ?? bounds.base), header.last_work_commit];
  if (!isCommitName(found) || !expected.startsWith(found?.toLowerCase() ?? '')) {
    const message = `The note's last_work_commit is ${found || 'missing'}. The line should be:\n- last_work_commit: ${expected.slice(0, 12)}`;
    blockers.push({ reason: 'wrong-commit', message, expected, recorded: expected, found: found ?? null });
  }
  const above = steps.slice(0, at).filter(({ seal }) => !seal);
  if (above[0]) {
    const message = `The note is stale: ${count(above.length, 'commit')} came after it, up to ${above[0].oid.slice(0, 12)}.`;
    blockers.push({ reason: 'stale', message, expected: above[0].oid, recorded: step.oid, found: above[0].oid });
  }
  if (blockers.length) Object.assign(blockers.at(-1) as Blocker, { next });
  const warnings = parseStart(header.started_at)
    ? []
    : [`started_at is not an ISO 8601 time: ${header.started_at ?? 'missing'}`];
  return {
    status: blockers.length ? 'refused' : 'accepted',
    item: item.id,
    path,
    commit: step.oid,
    expected,
    found,
    blockers,
    warnings,
  };
}

export function writeCommand({ item, attempt, bounds }: Omit<Round, 'tip'>, reason = 'turn_limit'): string {
  const whose = attempt ? '' : ` --base ${bounds.base.slice(0, 12)} --started-at ${shellQuote(bounds.startedAt)}`;
  return cli(`handoff write ${item.id}${whose} --reason ${reason} --summary '…' --remaining '…'`);
}

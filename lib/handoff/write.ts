import { moveHead, requireSettled, type Saved, saveWork } from '../attempts/save-work.ts';
import { LIMITS } from '../base/limits.ts';
import { usageError } from '../base/refusal.ts';
import { clip, joined, lines } from '../base/text.ts';
import { now } from '../base/time.ts';
import { buildCommit } from '../git/commits.ts';
import type { Repo } from '../git/repo.ts';
import { git, NO_HOOKS } from '../git/run.ts';
import { checkHandoff, type Round, readNote } from './check.ts';
import { type Body, formatHeader, formatNote, notePath, parseReason, parseStart, REASONS } from './note.ts';
import { lastWorkCommit, readSteps } from './walk.ts';

export type Handoff = Body & { reason: string };

const EMERGENCY =
  'This is an emergency note. turnkeeper wrote it from the facts in git, since the attempt left no valid note.';

export function checkedHandoff({ reason, summary, remaining, evidence }: Partial<Handoff>): Handoff {
  if (!summary?.trim()) throw usageError('--summary is missing.');
  if (!remaining?.trim()) throw usageError('--remaining is missing.');
  if (Buffer.byteLength(`${summary}${remaining}${evidence}`) > LIMITS.document / 2)
    throw usageError('The text of a note is limited to 512 KB.');
  return { reason: checkedReason(reason), summary, remaining, evidence };
}

export function checkedReason(reason = ''): string {
  if (REASONS.includes(parseReason(reason))) return parseReason(reason);
  throw usageError(`--reason takes one of ${REASONS.join(', ')}.`);
}

/** The header that a note committed now must have. */
export function handoffHeader(repo: Repo, { item, tip, bounds }: Round, reason: string): string {
  const startedAt = parseStart(bounds.startedAt) ? bounds.startedAt : now();
  return formatHeader(item, startedAt, reason, lastWorkCommit(readSteps(repo, item, tip, bounds), tip));
}

/** Commits a true note, and nothing else. Gives the commit. */
export function writeHandoff(checkout: Repo, round: Round, handoff: Handoff): string {
  const { item, tip, bounds, attempt } = round;
  requireSettled(checkout, attempt?.branch);
  const text = formatNote(handoffHeader(checkout, round, handoff.reason), handoff);
  if (text === readNote(checkout, item, tip)) return tip;
  // The date decides whose commit it is, so neither a slow clock nor the environment may set it earlier.
  const seconds = Math.floor(Math.max(Date.now(), parseStart(bounds.startedAt) ?? 0) / 1000);
  const changes = new Map([[notePath(item), text]]);
  const commit = buildCommit(checkout, tip, changes, `Handoff note: issue #${item.slug}`, {
    GIT_AUTHOR_DATE: `${seconds} +0000`,
  });
  git(checkout, [
    ...NO_HOOKS,
    'checkout',
    '--quiet',
    '--ignore-skip-worktree-bits',
    commit,
    '--',
    `:(literal)${notePath(item)}`,
  ]);
  moveHead(checkout, tip, commit);
  return commit;
}

export interface Sealed extends Saved {
  /** The emergency note's commit, if one was needed. */
  emergencyNote?: string;
}

/** Commits leftover work, and makes sure that a valid note stands with it. */
export function sealHandoff(checkout: Repo, round: Round, reason = 'operator_request'): Sealed {
  const { item, attempt, bounds } = round;
  const id = attempt?.id ?? (bounds.startedAt || 'unknown');
  const saved = saveWork(checkout, { id, slug: item.slug, status: 'handoff', branch: attempt?.branch });
  const sealed = { ...round, tip: saved.commit ?? round.tip };
  if (checkHandoff(checkout, sealed).status === 'accepted') return saved;
  return {
    ...saved,
    emergencyNote: writeHandoff(checkout, sealed, { reason, ...emergencyBody(checkout, sealed, saved) }),
  };
}

function emergencyBody(repo: Repo, { item, tip, bounds }: Round, { leftOut }: Saved): Body {
  const list = (title: string, rows: string[]) =>
    rows.length > 0 && [`${title}:`, ...rows.slice(0, 50).map((row) => `- ${row}`)].join('\n');
  const commits = lines(
    git(repo, ['rev-list', '--no-commit-header', '--format=%h %s', '--max-count=50', tip, `^${bounds.base}`]),
  );
  const files = lines(git(repo, ['-c', 'core.quotePath=false', 'diff-tree', '-r', '--name-status', bounds.base, tip]));
  const old = readNote(repo, item, tip) ?? '';
  // An emergency note passes on the note that it quotes, and is not quoted itself.
  const quoted = old.includes(EMERGENCY)
    ? old.match(/^>.*/gm)?.join('\n')
    : old && clip(old.trim(), 3000).replace(/^/gm, '> ');
  return {
    summary: joined([EMERGENCY, quoted && `The last note, which may be out of date:\n\n${quoted}`], '\n\n'),
    remaining: 'Not known. Compare the item with the commits below, and run the tests before you trust them.',
    evidence:
      joined([list('Commits', commits), list('Files', files), list('Left uncommitted', leftOut)], '\n\n') || undefined,
  };
}

import { clip, joined } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import { checkHandoff, judge, type Round, readNote } from './check.ts';
import { notePath, parseHeader } from './note.ts';
import { readSteps } from './walk.ts';

export interface Shown {
  status: 'shown' | 'none';
  item: string;
  path: string;
  note?: string;
  commit?: string;
  /** What was committed after the note, newest first. */
  commitsSince: { oid: string; subject: string; seal: boolean }[];
  /** It was true when written, and only seals have come since. */
  current: boolean;
  problems: string[];
}

/** The branch's latest note, from whichever round. Reading it changes nothing. */
export function showHandoff(repo: Repo, round: Round): Shown {
  const { item, tip } = round;
  const none: Shown = {
    status: 'none',
    item: item.id,
    path: notePath(item),
    commitsSince: [],
    current: false,
    problems: [],
  };
  const note = readNote(repo, item, tip);
  if (!note) return none;
  const steps = readSteps(repo, item, tip, { base: round.bounds.base, startedAt: '' });
  const at = steps.findIndex((step) => step.note);
  // Which commits were that round's is no longer known, so any of the note commits below may be its work commit.
  const named = parseHeader(note).last_work_commit?.toLowerCase() || '?';
  const own = steps.map((step, index) => ({ ...step, ours: index <= at || !step.oid.startsWith(named) }));
  // Of this round's own note, all that is known.
  const exact = tip === round.bounds.from ? undefined : checkHandoff(repo, round).blockers;
  const isOwn = exact && !exact.some(({ reason }) => reason === 'earlier-round');
  const problems = (isOwn ? exact : judge(round, own, note).blockers).map(({ message }) => message);
  const commitsSince = steps.slice(0, Math.max(at, 0)).map(({ oid, subject, seal }) => ({ oid, subject, seal }));
  return {
    ...none,
    status: 'shown',
    note,
    commit: steps[at]?.oid,
    commitsSince,
    current: problems.length === 0,
    problems,
  };
}

export function describeHandoff(
  { note, path, commitsSince, current, problems }: Shown,
  limit = Number.POSITIVE_INFINITY,
): string {
  if (!note) return `There is no note at ${path}.`;
  const commits = commitsSince.slice(0, 20).map(({ oid, subject }) => `- ${oid.slice(0, 12)} ${clip(subject, 100)}`);
  return joined(
    [
      `The handoff note at ${path} is ${current ? 'current.' : `not current. ${problems.join(' ')}`}`,
      commits.length && `Commits since the note:\n${commits.join('\n')}`,
      shortened(note.trim(), limit),
    ],
    '\n\n',
  );
}

/** The longest sections give way first, so that what remains to be done is never cut off whole. */
function shortened(note: string, limit: number): string {
  if (note.length <= limit) return note;
  const parts = note.split(/\n(?=#{1,6} )/);
  let [room, left] = [limit - parts.length, parts.length];
  for (const { length } of parts.toSorted((a, b) => a.length - b.length))
    if (length <= room / left) [room, left] = [room - length, left - 1];
  return clip(parts.map((part) => clip(part, Math.max(80, Math.floor(room / left)))).join('\n'), limit);
}

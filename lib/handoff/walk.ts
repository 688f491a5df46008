import type { Item } from '../base/items.ts';
import { changedPaths } from '../git/history.ts';
import type { Repo } from '../git/repo.ts';
import { git, IN_UTF8 } from '../git/run.ts';
import { notePath, parseStart } from './note.ts';

/** Which commits are an attempt's. */
export interface Bounds {
  base: string;
  /** Dates have whole seconds, so only this tells apart two rounds within one second. */
  from?: string;
  startedAt: string;
}

/** A commit on the first-parent line. */
export interface Step {
  oid: string;
  parent: string | undefined;
  subject: string;
  seal: boolean;
  /** What it does to the note. `swept` is a deletion together with other changes. */
  note: 'written' | 'deleted' | 'swept' | undefined;
  /** Its author date is not before the attempt's start. */
  ours: boolean;
}

/** Nearly every note is at the top, so the rest of a long attempt is read only when it has to be. */
const FIRST_LOOK = 24;

/** The line from `tip` down, newest first, at least as far as the end of the newest run of note commits. */
export function readSteps(repo: Repo, item: Item, tip: string, bounds: Bounds, limit = FIRST_LOOK): Step[] {
  const format = '--format=%x01%H%x00%P%x00%at%x00%s%x00%(trailers:key=Attempt-Id,valueonly)%x00';
  const output = git(repo, [
    ...IN_UTF8,
    ...['-c', 'log.follow=false', '-c', 'log.showRoot=true', 'log', '--no-show-signature', '--no-renames'],
    ...['--first-parent', '--sparse', '--name-status', format, `--max-count=${limit}`, tip, `^${bounds.base}`],
    // After a rebase no ref keeps that commit, and it may have been collected.
    ...(bounds.from ? ['--ignore-missing', `^${bounds.from}`] : []),
    ...['--', `:(literal)${notePath(item)}`],
  ]);
  const start = Math.floor((parseStart(bounds.startedAt) ?? 0) / 1000);
  const steps = output.split('\x01').flatMap((block): Step[] => {
    const [oid = '', parents = '', at, subject = '', trailer = '', change] = block.split('\0');
    if (change === undefined) return [];
    const note = change.trim() ? (change.trim().startsWith('D') ? 'deleted' : 'written') : undefined;
    return [
      {
        oid,
        parent: parents.split(' ')[0] || undefined,
        subject,
        seal: !!trailer.trim(),
        note,
        ours: Number(at) >= start,
      },
    ];
  });
  const deletions = steps.filter(({ note }) => note === 'deleted');
  const paths = changedPaths(
    repo,
    deletions.map(({ oid, parent }) => (parent ? [oid, parent] : [oid])),
  );
  for (const [index, step] of deletions.entries()) if (paths[index]?.length !== 1) step.note = 'swept';
  const newest = steps.findIndex(isOurNote);
  // One step more than the walk needs, because pre-commit also asks what an amend would give.
  const enough = newest >= 0 && steps.slice(newest + 1, -1).some((step) => !isSkipped(step));
  return steps.length === limit && !enough ? readSteps(repo, item, tip, bounds, -1) : steps;
}

export const isOurNote = ({ note, ours }: Step): boolean => ours && note !== undefined;

/** The last work commit for a note committed on top of `steps`. `floor` is what lies below when there are none. */
export const lastWorkCommit = (steps: Step[], floor: string): string =>
  steps.find((step) => !isSkipped(step))?.oid ?? steps.at(-1)?.parent ?? floor;

const isSkipped = (step: Step): boolean => isOurNote(step) && step.note !== 'swept';

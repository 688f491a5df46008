import { attemptsAt, itemOfAttempt } from '../attempts/attempts.ts';
import { type Item, tryItem } from '../base/items.ts';
import type { Blocker } from '../base/refusal.ts';
import { resolveObjects } from '../git/objects.ts';
import { currentBranch } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { operationInProgress } from '../git/worktrees.ts';
import { judge, readNote, roundOf } from './check.ts';
import { formProblems, isCommitName, NOTES, notePath, parseHeader, parseStart } from './note.ts';
import { readSteps, type Step } from './walk.ts';

/** Why `handoff check` would reject the notes at these staged paths, once committed. */
export function stagedNoteBlockers(repo: Repo, paths: string[]): Blocker[] {
  const slugs = paths.flatMap(
    (path) => (path.startsWith(`${NOTES}/`) && /^(.+)\.md$/.exec(path.slice(NOTES.length + 1))?.[1]) || [],
  );
  if (slugs.length === 0) return [];
  const operation = operationInProgress(repo);
  // A replayed commit is not the end of the line: a later one may put the note right.
  if (operation && operation !== 'merge') return [];
  return slugs.flatMap((slug) => {
    const item = tryItem(`issue:${slug}`) ?? tryItem(slug);
    if (!item) return [];
    const [staged, merged, below] = resolveObjects(
      repo,
      ['', 'MERGE_HEAD', 'HEAD^'].map((at) => `${at}:${notePath(item)}`),
    );
    if (!staged || staged === merged) return [];
    return blockersOf(repo, item, { amendable: !operation, undoesHead: staged === below });
  });
}

function blockersOf(repo: Repo, named: Item, { amendable, undoesHead }: Record<string, boolean>): Blocker[] {
  const text = readNote(repo, named, '');
  const branch = currentBranch(repo);
  const attempt = attemptsAt(repo).findLast(
    (each) => each.branch === branch && itemOfAttempt(each).slug === named.slug,
  );
  // A supervisor may go on with the branch in a round that we have no record of.
  const isLater = (parseStart(parseHeader(text ?? '').started_at ?? '') ?? 0) > Date.parse(attempt?.endedAt ?? '');
  if (!attempt || isLater) return formBlockers(named, text ?? '');
  const round = roundOf(repo, itemOfAttempt(attempt), attempt);
  const steps = readSteps(repo, round.item, round.tip, round.bounds);
  const commit: Step = { oid: 'the commit', parent: round.tip, subject: '', seal: false, note: 'written', ours: true };
  const { blockers } = judge(round, [commit, ...steps], text);
  if (blockers.length === 0 || !amendable) return blockers;
  // A hook cannot tell an amend, so only what fails both ways is refused.
  const [head, ...rest] = steps.length
    ? steps
    : readSteps(repo, round.item, round.tip, { ...round.bounds, from: undefined }).slice(0, 1);
  const amended = head && { ...head, ours: true, note: undoesHead ? undefined : commit.note };
  return amended && judge(round, [amended, ...rest], text).status === 'accepted' ? [] : blockers;
}

function formBlockers(item: Item, text: string): Blocker[] {
  const header = parseHeader(text);
  // The folder may hold other files too.
  if (item.type !== 'issue' && header.title === undefined && !header.last_work_commit) return [];
  const typed = tryItem(header.issue ?? '');
  const problems = formProblems(header, typed?.slug === item.slug && header.issue?.includes(':') ? typed : item);
  if (isCommitName(header.last_work_commit)) return problems;
  const found = header.last_work_commit ?? null;
  const message = `The note's last_work_commit should be 7 or more characters of a commit id, and is ${found || 'missing'}.`;
  return [...problems, { reason: 'wrong-commit', message, found }];
}

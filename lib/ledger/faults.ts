import { cli } from '../base/cli.ts';
import type { Blocker } from '../base/refusal.ts';
import type { Repo } from '../git/repo.ts';
import { gitOrNo } from '../git/run.ts';
import { mentions } from './edits.ts';
import { type Entry, type Opened, openEntries, problemsOf } from './files.ts';
import { isFinished, isTerminal, locate, roleOf } from './layout.ts';
import type { Question } from './sidecar.ts';

export interface Change {
  after: Opened;
  /** The item as each parent has it. A fault that any of them has is not this change's. */
  before: Opened[];
  /** The item where several parents forked. */
  fork?: Opened;
  /** Versions along the way whose answers must not be lost either. */
  between?: Opened[];
  /** The commit messages, where a deleted observation's answer is kept. */
  messages?: string;
  /** The questions in every sidecar that the change adds, since an item that is renamed takes its own along. */
  arrived: Question[];
}

/** Opens each item that has a file at one of `paths`, as it is in `after` and in each parent, in one batch. */
export function readChanges(
  repo: Repo,
  paths: string[],
  after: string,
  parents: string[],
  versions: { at: string; path: string }[] = [],
): Change[] {
  const between = versions.flatMap(({ at, path }) => [locate(path) ?? []].flat().map(({ item }) => ({ item, at })));
  const items = new Map(
    [...paths.flatMap((path) => locate(path) ?? []), ...between].map(({ item }) => [item.entry, item]),
  );
  const wanted = [...items.values()].flatMap((item) => [after, ...parents].map((at) => ({ item, at })));
  const opened = openEntries(repo, [...wanted, ...between]);
  const changes = new Map<string, Change & { between: Opened[] }>();
  for (const [index, each] of opened.entries()) {
    const change = changes.get(each.item.entry);
    if (change) change[index < wanted.length ? 'before' : 'between'].push(each);
    else changes.set(each.item.entry, { after: each, before: [], between: [], arrived: [] });
  }
  const at = parents.length > 1 && items.size > 0 && gitOrNo(repo, ['merge-base', '--octopus', ...parents]);
  const forks = at
    ? openEntries(
        repo,
        [...changes.values()].map(({ after: { item } }) => ({ item, at })),
      )
    : [];
  const arrived = [...changes.values()].flatMap(({ after, before }) =>
    before.some(({ sidecar }) => sidecar) ? [] : (after.sidecar?.questions ?? []),
  );
  return [...changes.values()].map((change, index) => ({ ...change, fork: forks[index], arrived }));
}

/** The faults that a change brings into one item. */
export function introducedFaults({ after, before, fork, between = [], messages = '', arrived }: Change): Blocker[] {
  const known = new Set(before.flatMap(faultsOf).map(({ reason }) => reason));
  const kept = [messages, ...after.files.map(({ path }) => after.texts.get(path) ?? '')].join('\n');
  const has = (opened: Opened | undefined, { id, answer }: Question) =>
    opened?.sidecar?.questions?.some((each) => each.id === id && each.answer === answer);
  const stillThere = after.sidecar?.questions ?? [];
  const lost = [...before, ...between]
    .flatMap(({ sidecar }) => sidecar?.questions ?? [])
    .filter(({ answer }) => answer && !after.sidecar?.problem && !mentions(kept, answer))
    .filter(
      ({ answer, briefing }) =>
        !arrived.some((each) => each.answer === answer && each.briefing.choice === briefing.choice),
    )
    // One side of a merge has already dealt with it.
    .filter((question) => !has(fork, question) || before.every((each) => has(each, question)))
    // The human may reword an answer, and a later version of it may be the one that was applied.
    .filter(({ id }) => !stillThere.some((each) => each.id === id && each.answer))
    .filter(({ id, briefing }) => !between.length || !mentions(kept, `${id}: ${briefing.choice}`));
  const loss = lost.slice(0, 1).map(({ answer }) => ({
    reason: 'answer-lost',
    message: `This drops an answer for ${after.item.id} that was never applied. Restore its sidecar, then apply it.`,
    next: cli(`answer ${after.item.id} --apply`),
    recorded: answer,
  }));
  return [...faultsOf(after).filter(({ reason }) => !known.has(reason)), ...loss];
}

export const isCompletion = ({ after, before }: Change): boolean => {
  const done = ({ files }: Entry) => files.some(({ folder }) => isTerminal(folder) && roleOf(folder) !== 'abandoned');
  return done(after) && !before.some(done);
};

function faultsOf(entry: Entry): Blocker[] {
  const { item, files, sidecar } = entry;
  const [file, twin] = files;
  const faults: Blocker[] = problemsOf({ ...entry, files: [] })
    .concat(files.flatMap((each) => problemsOf({ item, files: [each] })))
    .map(({ source, problem }) => ({ reason: 'broken-file', message: `Cannot read ${source}: ${problem}.`, source }));
  if (file && twin) {
    faults.push({
      reason: 'duplicate-item',
      message: `${item.id} is at both ${file.path} and ${twin.path}. Keep one.`,
    });
  }
  if (file && roleOf(file.folder) === 'shipped' && (file.needsAnswers || sidecar)) {
    const message = `${file.path} is done, but its gate is still armed. Set needsAnswers to false and delete its sidecar.`;
    faults.push({ reason: 'gate-armed', message });
  } else if (sidecar && !file?.problem && !file?.needsAnswers && !(file && isFinished(file.folder))) {
    const mend = file ? `Set needsAnswers: true in ${file.path}.` : 'Its item is not in the ledger.';
    faults.push({
      reason: 'sidecar-without-flag',
      message: `${sidecar.path} has no flag that gates ${item.id}. ${mend}`,
    });
  }
  return faults;
}

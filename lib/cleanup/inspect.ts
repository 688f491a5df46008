import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { attemptsAt } from '../attempts/attempts.ts';
import { writerBlocker } from '../attempts/writer.ts';
import { cli } from '../base/cli.ts';
import { quietly } from '../base/files.ts';
import { type Blocker, messageOf, type Unreadable } from '../base/refusal.ts';
import { shellQuote } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import type { GitResult } from '../git/run.ts';
import { gitInEach } from '../git/run-each.ts';
import { linkedGitDirs, listWorktrees, operationInProgress, type Worktree } from '../git/worktrees.ts';
import type { Install } from '../install/record.ts';
import { readInstall } from '../install/record.ts';
import { isOwnWiring } from '../install/worktree.ts';
import { OUTBOX, readOutboxes } from '../outbox/outbox.ts';
import { readSettings } from '../trunk/settings.ts';
import { readTrunk } from '../trunk/trunk.ts';
import { QUESTIONS, readContents, submodulesWithOwnCommits } from './contents.ts';
import { approvalToken, REBUILDABLE, sortIgnored } from './ignored.ts';
import { proveCommits, type Subject } from './proof.ts';

export interface Inspected extends Subject {
  gitDir: string;
  blockers: Blocker[];
  /** git refuses to remove it unforced, for a cause that we have looked at and found harmless. */
  needsForce?: boolean;
}

/** There once a removal has begun, so that the files which it deleted do not count as unsaved work. */
export const removingFile = (gitDir: string): string => join(gitDir, 'turnkeeper-removing');

const [AT_ONCE, BATCH] = [4, 5];

/** Finds every blocker for the worktrees that `wanted` picks. It changes nothing. */
export async function inspectWorktrees(
  repo: Repo,
  wanted: (subject: Subject) => boolean,
  approve?: string,
): Promise<Inspected[]> {
  const worktrees = listWorktrees(repo);
  const gitDirs = linkedGitDirs(repo);
  const subjects = worktrees.flatMap((worktree): Inspected[] => {
    const gitDir = (!worktree.main && gitDirs.get(worktree.path)) || repo.commonDir;
    const attempts = attemptsAt(repo, gitDir);
    const attempt = attempts.find(({ branch }) => branch === worktree.branch) ?? attempts.at(-1);
    return wanted({ worktree, attempt }) ? [{ worktree, attempt, gitDir, blockers: [] }] : [];
  });
  for (const { blockers, worktree } of subjects.filter(({ worktree }) => worktree.main)) {
    blockers.push({
      reason: 'main-checkout',
      message: `${worktree.path} is the main checkout, which is never removed.`,
    });
  }
  const linked = subjects.filter(({ worktree }) => !worktree.main);
  if (linked.length === 0) return subjects;
  const trunk = readTrunk(repo);
  const rebuildable = [...REBUILDABLE, ...(readSettings(repo, trunk.settingsAt).rebuildable ?? [])];
  const main = worktrees.find((each) => each.main && !each.bare)?.path;
  const install = quietly(() => readInstall(repo));
  const queue = [...linked];
  const lanes = Array.from({ length: AT_ONCE }, async () => {
    for (let batch = queue.splice(0, BATCH); batch.length; batch = queue.splice(0, BATCH)) {
      const answers = await gitInEach(
        repo.env,
        batch.map(({ worktree }) => worktree.path),
        QUESTIONS,
      );
      for (const [index, subject] of batch.entries()) {
        const others = worktrees
          .map(({ path }) => path)
          .filter((path) => path.startsWith(`${subject.worktree.path}/`) && existsSync(path));
        subject.blockers.push(...useBlockers(subject));
        try {
          subject.blockers.push(
            ...fileBlockers(repo, subject, { main, rebuildable, approve, others, install, answers: answers[index] }),
          );
        } catch (error) {
          subject.blockers.push(...unreadable(error));
        }
      }
    }
  });
  await Promise.all(lanes);
  const prove = (some: Inspected[]): Blocker[][] => {
    try {
      return proveCommits(repo, trunk, some);
    } catch (error) {
      // One damaged worktree must not decide for the others.
      return some.length > 1 ? some.flatMap((one) => prove([one])) : [unreadable(error)];
    }
  };
  for (const [index, blockers] of prove(linked).entries()) linked[index]?.blockers.unshift(...blockers);
  return subjects;
}

function useBlockers({ worktree, gitDir }: { worktree: Worktree; gitDir: string }): Blocker[] {
  const { path, locked } = worktree;
  const writer = writerBlocker({ gitDir, root: path }, { toRemove: true });
  const lock = {
    reason: 'in-use',
    message: `git has locked ${path}.`,
    next: `git worktree unlock ${shellQuote(path)}`,
  };
  return [...(writer && writer.pid !== process.pid ? [writer] : []), ...(locked ? [lock] : [])];
}

interface Context {
  main: string | undefined;
  rebuildable: string[];
  approve: string | undefined;
  /** Other worktrees that lie inside this one. */
  others: string[];
  install: Install | undefined;
  answers: GitResult[] | undefined;
}

function fileBlockers(
  repo: Repo,
  subject: Inspected,
  { main, rebuildable, approve, others, install, answers }: Context,
): Blocker[] {
  const { worktree, gitDir } = subject;
  const root = worktree.path;
  const place = { cwd: root, env: repo.env };
  const blockers: Blocker[] = [];
  const unsaved = (what: string, paths: string[], next = `git -C ${shellQuote(root)} status`) => {
    if (paths.length) blockers.push({ reason: 'unsaved-work', message: `${what}: ${some(paths)}.`, next, paths });
  };
  unsaved(
    'These submodules have commits that exist nowhere else',
    submodulesWithOwnCommits(repo, gitDir, repo.commonDir),
  );
  if (!existsSync(root)) return blockers;
  // Without its link, git would answer for whatever repository lies above.
  if (worktree.prunable || gitDir === repo.commonDir) throw new Error(`${root} is no longer linked to this repository`);

  const contents = readContents(place, answers);

  const problems: Unreadable[] = [];
  const unpublished = [
    ...readOutboxes(repo, [root], problems).map(({ path }) => path),
    ...problems.map(({ source }) => source),
  ];
  const isOurs = (path: string) =>
    isOwnWiring(install, root, path) || (path.startsWith(OUTBOX) && unpublished.includes(join(root, path)));
  const ignored = sortIgnored(contents.ignored, { root, main, rebuildable, isOurs });
  const resumed = existsSync(removingFile(gitDir));
  const operation = operationInProgress({ ...place, gitDir });
  unsaved(
    'These files are changed',
    contents.changed.filter(({ deleted }) => !(deleted && resumed)).map(({ path }) => path),
  );
  unsaved(
    'These files are untracked',
    contents.untracked.filter((path) => !isOurs(path)),
  );
  unsaved(
    'These edits are hidden by skip-worktree or assume-unchanged',
    contents.hidden,
    `git -C ${shellQuote(root)} ls-files -v`,
  );
  unsaved('These are repositories of their own', [
    ...new Set([...contents.nested, ...ignored.nested, ...others.map((path) => path.slice(root.length + 1))]),
  ]);
  unsaved('This is unfinished', operation ? [`a ${operation}`] : []);
  unsaved('These outbox entries are not published', unpublished, cli('sync'));
  subject.needsForce =
    contents.hasSubmodules || resumed || contents.untracked.length > 0 || existsSync(join(gitDir, 'modules'));

  const token = ignored.files.length ? approvalToken(root, worktree.head ?? '', ignored.files) : approve;
  if (token === approve) return blockers;
  const message = `These ignored files would be lost: ${some(ignored.files)}.${approve ? ' That token is not for this state.' : ''}`;
  const next = cli(`cleanup ${shellQuote(root)} --approve ${token}`);
  return [
    ...blockers,
    { reason: 'ignored-files', message, next, token, paths: ignored.files, recorded: approve ?? null, found: token },
  ];
}

const unreadable = (error: unknown): Blocker[] => [
  { reason: 'unreadable', message: messageOf(error), next: 'git worktree list' },
];

const some = (paths: string[]): string =>
  paths.slice(0, 20).join(', ') + (paths.length > 20 ? ` and ${paths.length - 20} more` : '');

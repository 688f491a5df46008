import { expect, test } from 'vitest';
import { killAfterEachGitCall, watchingGit } from '../support/crash.ts';
import {
  claimed,
  clonesWithTasks,
  DB,
  flags,
  ids,
  locks,
  question,
  refusePushes,
  sidecar,
  submitted,
  task,
  withTasks,
} from '../support/fixtures.ts';
import { installed } from '../support/hooks.ts';

const lock = (repo, ...entries) =>
  entries.map((entry) => repo.git('update-ref', `refs/turnkeeper/lock/${entry}`, 'main'));
const FLAG = task('needsAnswers: true');
const LEFTOVER = { 'work/tasks/done/d.md': FLAG, 'work/questions/task-d.md': sidecar('task:d') };

test('a lock goes only when its item rests in a terminal folder', () => {
  const folders = [
    'tasks/done',
    'tasks/cancelled',
    'specs/tasked',
    'specs/dropped',
    'tasks/ready',
    'tasks/backlog',
    'specs/ready',
    'specs/proposed',
  ];
  const entries = folders.map((folder, n) => `${folder.slice(0, 4)}-x${n}`);
  const repo = withTasks(
    [],
    Object.fromEntries(folders.map((folder, n) => [`work/${folder}/x${n}.md`, n === 4 ? FLAG : task()])),
  );
  lock(repo, ...entries, 'task-missing', 'spec-x0', 'issue-1');
  const before = repo.refs();
  expect([repo.ok('sweep', '--dry-run').released.length, repo.ok('status').finished.length, repo.refs()]).toEqual([
    4,
    4,
    before,
  ]);
  repo.ok('sweep');
  expect(locks(repo)).toEqual([...entries.slice(4), 'task-missing', 'spec-x0', 'issue-1'].sort());
});

test("an issue's lock goes once the trunk holds its submission, from any clone, and never for an empty one", () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks([]);
  submitted(a, 'issue:1');
  claimed(a, 'issue:2').ok('complete', 'issue:2');
  expect(b.ok('sweep').released).toEqual([]);
  b.git('fetch');
  b.git('merge', '--squash', 'origin/work/issue-1');
  b.git('commit', '-m', 'Squashed');
  b.git('push');
  expect([b.ok('sweep').released, locks(arbiter)]).toEqual([['issue:1'], ['issue-2']]);
});

test('leftover question state is cleared as the table says, in one commit, from a subfolder', () => {
  const kept = {
    'work/tasks/done/prose.md': `${task()}needsAnswers: true\n`,
    'work/tasks/done/said.md': FLAG,
    'work/questions/task-said.md': sidecar('task:said', question(1, 'A?'), question(2, 'B?', 'Yes')),
    'work/specs/tasked/s.md': FLAG,
    'work/questions/spec-s.md': sidecar('spec:s'),
    'work/tasks/ready/r.md': FLAG,
    'work/notes/observations/o.md': 'Seen.\n',
    'work/questions/task-o.md': sidecar('task:o'),
    'work/tasks/cancelled/c.md': FLAG,
  };
  const repo = withTasks([], {
    ...kept,
    ...LEFTOVER,
    'work/tasks/done/größe.md': `\uFEFF${FLAG.replaceAll('\n', '\r\n')}`,
    'work/questions/task-c.md': sidecar('task:c'),
  });
  expect(repo.inside('work/tasks').ok('sweep').answered).toEqual(['task:said']);
  expect(repo.git('-c', 'core.quotePath=false', 'diff', '--name-status', 'HEAD~').split('\n')).toEqual([
    'D\twork/questions/task-c.md',
    'D\twork/questions/task-d.md',
    'M\twork/tasks/done/d.md',
    'M\twork/tasks/done/größe.md',
  ]);
  expect(repo.read('work/tasks/done/größe.md')).toBe(`\uFEFF${task('needsAnswers: false').replaceAll('\n', '\r\n')}`);
  expect([repo.git('status', '--porcelain'), repo.git('rev-list', '--count', 'HEAD')]).toEqual(['', '2']);
});

test('an answer that arrives during the sweep is not deleted', () => {
  const {
    arbiter,
    clones: [a, b],
  } = clonesWithTasks([], LEFTOVER);
  b.commit({ 'work/questions/task-d.md': `${sidecar('task:d')}Tabs\n` });
  watchingGit(a, `case "$*" in *commit-tree*) INSIDE_GIT=1 git -C ${b.path} push -q;; esac`).ok('sweep');
  expect(arbiter.git('rev-parse', 'main')).toBe(b.git('rev-parse', 'HEAD'));
});

test('an unwritable trunk is reported and left, and no fault in the sweep fails a claim', () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks(['a'], LEFTOVER);
  lock(arbiter, 'task-d');
  refusePushes(arbiter, 'refs/heads/main|*/task-d');
  expect(a.tk('sweep', '--json').json).toMatchObject({
    left: [{ item: 'task:d' }],
    refused: [{ item: 'task:d' }],
    unwritable: expect.stringContaining('policy'),
  });
  expect(a.ok('claim', 'a').status).toBe('claimed');
});

test('a lock that is already gone is success, and one that moved is reported and kept', () => {
  const {
    arbiter,
    clones: [a],
  } = clonesWithTasks([], { 'work/tasks/done/x.md': task(), 'work/tasks/done/y.md': task() });
  lock(arbiter, 'task-x', 'task-y');
  const other = arbiter.git('commit-tree', '-m', 'other', 'main^{tree}');
  const meddle = `export INSIDE_GIT=1; git -C ${arbiter.path} update-ref -d refs/turnkeeper/lock/task-x; git -C ${arbiter.path} update-ref refs/turnkeeper/lock/task-y ${other}`;
  expect(watchingGit(a, `case "$*" in *ls-remote*) ${meddle};; esac`).ok('sweep')).toMatchObject({
    released: ['task:x'],
    moved: ['task:y'],
  });
  expect(locks(arbiter)).toEqual(['task-y']);
});

test('it touches the arbiter alone, with as many git processes for many locks as for one', () => {
  const calls = [1, 12].map((count) => {
    const slugs = Array.from({ length: count }, (_, n) => `x${n}`);
    const {
      arbiter,
      clones: [a],
    } = clonesWithTasks([], Object.fromEntries(slugs.map((slug) => [`work/tasks/done/${slug}.md`, task()])));
    lock(arbiter, ...slugs.map((slug) => `task-${slug}`));
    arbiter.git('clone', '-q', '--mirror', '.', '../other.git');
    a.git('remote', 'add', 'other', a.beside('other.git').path);
    const watched = watchingGit(a, '');
    watched.ok('sweep');
    expect([locks(arbiter).length, locks(a.beside('other.git')).length]).toEqual([0, count]);
    return watched.gitCalls();
  });
  expect(calls[1]).toBe(calls[0]);
});

test('a merge sweeps, and so does a claim', () => {
  const repo = installed('claude', withTasks(['a', 'b']));
  submitted(repo, 'a');
  repo.write(LEFTOVER).git('add', '.');
  repo.git('commit', '--no-verify', '-m', 'Leftovers');
  repo.git('merge', '--no-edit', 'work/task-a');
  expect([locks(repo), repo.has('work/questions/task-d.md'), repo.git('status', '--porcelain')]).toEqual([
    [],
    false,
    '',
  ]);
  lock(repo, 'task-d');
  claimed(repo, 'b');
  expect(locks(repo)).toEqual(['task-b']);
});

const worlds = {
  local: (files) => {
    const repo = withTasks(['a'], files);
    return { folder: repo, arbiter: repo };
  },
  remote: (files) => {
    const { arbiter, clones } = clonesWithTasks(['a'], files, 1);
    return { folder: clones[0], arbiter };
  },
};

test.each(Object.keys(worlds))(
  'a claim killed after any git call is finished by repeating it: %s arbiter',
  async (kind) => {
    const args = ['claim', 'a', '--worktree'];
    const kills = await killAfterEachGitCall(
      () => ({ ...worlds[kind](), args }),
      ({ folder, arbiter }) => {
        const checkout = folder.inside(folder.ok(...args).checkout);
        expect([locks(arbiter), folder.git('worktree', 'list').split('\n').length]).toEqual([['task-a'], 2]);
        expect(checkout.ok('release', 'a').status).toBe('released');
      },
    );
    expect(kills).toBeGreaterThan(10);
  },
);

test.each(Object.keys(worlds))(
  'a bounce killed after any git call is finished by repeating it: %s arbiter',
  async (kind) => {
    const args = ['bounce', 'a', ...flags(DB)];
    const prepare = () => {
      const { folder, arbiter } = worlds[kind]();
      return { folder: claimed(folder, 'a').write({ half: 'done' }), arbiter, args };
    };
    const kills = await killAfterEachGitCall(prepare, ({ folder, arbiter }) => {
      expect(locks(arbiter).length + ids(folder).length).toBeGreaterThan(0);
      folder.ok(...args);
      expect([
        locks(arbiter),
        ids(folder),
        arbiter.git('rev-list', '--count', 'main'),
        arbiter.git('show', 'work/task-a:half'),
      ]).toEqual([[], ['task:a'], '2', 'done']);
    });
    expect(kills).toBeGreaterThan(10);
  },
);

test.each(Object.keys(worlds))(
  'a sweep killed after any git call is finished by repeating it: %s arbiter',
  async (kind) => {
    const prepare = () => {
      const world = worlds[kind](LEFTOVER);
      lock(world.arbiter, 'task-d', 'task-a');
      return { ...world, args: ['sweep'] };
    };
    const kills = await killAfterEachGitCall(prepare, ({ folder, arbiter }) => {
      folder.ok('sweep');
      expect([locks(arbiter), arbiter.git('rev-list', '--count', 'main'), folder.git('status', '--porcelain')]).toEqual(
        [['task-a'], '2', ''],
      );
    });
    expect(kills).toBeGreaterThan(10);
  },
);

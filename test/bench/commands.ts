import { claimed, DB, flags, HANDOFF, submitted } from '../support/fixtures.ts';
import { newRepo } from '../support/scratch.ts';
import { board, command, range, team } from './scenes.ts';

/** Claims, status and the sweep, through a bare arbiter on disk. */
export function* lockCases(size, isLarge) {
  let number = 0;
  // Each claim starts from the trunk, in a checkout that holds no other.
  const claimIn = (repo) => () => {
    const branch = repo.git('branch', '--show-current');
    if (branch !== 'main') repo.ok('release', branch.replace('work/task-', ''));
    repo.git('switch', '-q', 'main');
    return command(repo, 'claim', `t${size.ledger - 1 - 2 * number++}`);
  };
  const goal = (figure) => (isLarge ? undefined : figure);
  if (!isLarge)
    yield {
      name: 'claim, with ten records and no lock',
      goal: 4.4,
      prepare: claimIn(team({ ...size, open: 5, closed: 5 }).repo),
      expect: /Claimed/,
    };
  const { repo, arbiter, lock } = team(size);
  yield { name: 'claim', goal: goal(4.4), prepare: claimIn(repo), expect: /Claimed/ };
  claimIn(repo)();
  yield { name: 'ask, with an arbiter', prepare: () => command(repo, 'ask', `k${++number}`, ...flags(DB)), runs: 5 };
  yield { name: 'attention, with an arbiter', prepare: () => command(repo, 'attention'), runs: 5 };
  yield { name: 'sync', prepare: () => command(repo, 'sync'), runs: 5 };

  const restore = lock(range(size.locks).map((index) => 2 * index));
  const relock = () => arbiter.run('git', ['update-ref', '--stdin'], { input: restore }) && command(repo, 'sweep');
  yield {
    name: 'sweep, releasing every lock',
    goal: goal(10),
    prepare: relock,
    expect: /^Released task:t0$/m,
    runs: 7,
  };
  lock(range(size.locks).map((index) => 2 * index + 1));
  yield { name: 'status', goal: goal(4.5), prepare: () => command(repo, 'status'), expect: /task:t1: Someone/ };
  yield { name: 'claim beside those locks', goal: goal(4.4), prepare: claimIn(repo), expect: /Claimed/ };
}

/** Every other command, with the local repository as the arbiter. */
export function* commandCases(size) {
  const repo = board(size);
  let number = 0;
  const issue = () => `issue:${++number}`;
  const inPlace = (item) => repo.ok('claim', item) && item;
  const after =
    (setUp, ...args) =>
    () =>
      command(repo, ...args.flatMap((arg) => (arg === '_' ? setUp() : arg)));
  const plain = (...args) => after(undefined, ...args);
  const asked = () => repo.ok('ask', `k${++number}`, ...flags(DB)).id;
  const worked = () => {
    const item = inPlace(issue());
    return repo.commit({ [`file${number}`]: 'work' }) && item;
  };
  const cases = {
    attention: plain('attention'),
    'attention --json': plain('attention', '--json'),
    'item list --ready': plain('item', 'list', '--ready'),
    'item add': after(() => `new${++number}`, 'item', 'add', '_'),
    guard: plain('guard', 'git status'),
    'init, again': plain('init'),
    doctor: plain('doctor'),
    ask: after(() => `k${++number}`, 'ask', '_', ...flags(DB)),
    answer: after(asked, 'answer', '_', '--option', '1'),
    wait: plain('wait', 'ci', '--for', 'The nightly build'),
    'claim, with no arbiter': after(issue, 'claim', '_'),
    release: after(() => inPlace(issue()), 'release', '_'),
    requeue: after(() => inPlace(issue()), 'requeue', '_'),
    bounce: after(worked, 'bounce', '_', ...flags(DB)),
    'handoff write': after(worked, 'handoff', 'write', '_', ...HANDOFF),
    complete: after(worked, 'complete', '_'),
    land: after(() => repo.ok('complete', worked()).item, 'land', '_'),
    cleanup: after(() => submitted(repo, issue()) && repo.ok('land', `issue:${number}`).item, 'cleanup', '_'),
    'run, an agent that only completes': after(
      issue,
      'run',
      '_',
      '--',
      'sh',
      '-c',
      'turnkeeper complete "$TURNKEEPER_ITEM"',
    ),
    'uninstall --dry-run': plain('uninstall', '--dry-run'),
  };
  for (const [name, prepare] of Object.entries(cases)) yield { name, prepare, runs: 3 };
}

export function* historyCases() {
  const repo = newRepo({
    files: Object.fromEntries(range(300).map((index) => [`src/${index % 20}/${index}.txt`, `${index}`])),
  });
  repo.ok('init', '--harness', 'claude');
  const checkout = claimed(repo, 'issue:1');
  const steps = range(1000).map(
    (index) =>
      `commit refs/heads/work/issue-1\ncommitter T <t@example.com> ${Math.ceil(Date.now() / 1000)} +0000\ndata 4\nWork\n${index ? '' : 'from main\n'}M 100644 inline count\ndata 4\n${1000 + index}\n`,
  );
  repo.run('git', ['fast-import', '--quiet'], { input: steps.join('') });
  checkout.git('reset', '-q', '--hard');
  checkout.ok('handoff', 'write', 'issue:1', ...HANDOFF);
  yield {
    name: 'handoff check, 1,000 commits',
    goal: 3,
    prepare: () => command(checkout, 'handoff', 'check', 'issue:1'),
    expect: /Accepted/,
  };
  repo.git('worktree', 'remove', '--force', checkout.path);

  const paths = range(50).map((index) => {
    const worktree = repo.worktree(`w${index}`);
    worktree.commit({ [`w${index}`]: 'work' });
    if (index % 2) repo.git('cherry-pick', `w${index}`);
    return worktree.path;
  });
  // Files changed in the second in which the index was written are read again by every git status.
  repo.run('sleep', ['1.1']);
  const statuses = ['/bin/sh', '-c', 'for path; do git -C "$path" status; done', 'sh', ...paths];
  yield {
    name: 'cleanup --all --dry-run, 50 worktrees, against git status in each',
    goal: 2,
    prepare: () => command(repo, 'cleanup', '--all', '--dry-run'),
    baseline: () => ({ folder: repo, argv: statuses }),
    expect: /removable/,
    runs: 7,
  };
}

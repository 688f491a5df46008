import { expect, test } from 'vitest';
import { parseItem } from '../../lib/base/items.ts';
import { listProcesses } from '../../lib/base/processes.ts';
import { shellQuote } from '../../lib/base/text.ts';
import { settle } from '../../lib/runner/outcome.ts';
import { readVerdict } from '../../lib/runner/verdict.ts';
import { clonesWithTasks, DB, flags, HANDOFF, ids, locks, task, until, withTasks } from '../support/fixtures.ts';
import { hookLine, installed } from '../support/hooks.ts';

const words = (list) => list.map(shellQuote).join(' ');
const FINISH = 'echo work >"$TURNKEEPER_ITEM.txt"; turnkeeper complete $TURNKEEPER_ITEM';
const HAND_OFF = `turnkeeper handoff write $TURNKEEPER_ITEM ${words(HANDOFF)}`;
const ASK = `turnkeeper ask "q-\${TURNKEEPER_ITEM#*:}" ${words(flags(DB))}`;
const argsOf = (item, script, ...more) => ['run', item, '--json', ...more, '--', 'sh', '-c', script];
const run = (repo, ...args) => repo.tk(...argsOf(...args));
const ready = (files) => installed('claude', withTasks(['a'], files));
const pidIn = (repo, name) => Number(repo.beside('home').read(name));

test('a finished agent has its work committed, verified and completed, with its decisions', () => {
  const repo = ready({ '.turnkeeper/config.json': '{"verify":"test -f task:a.txt"}' });
  const script = `cat >$HOME/brief; printf '## Decisions\\n\\nTabs.\\n' >$HOME/r; ${FINISH} --report $HOME/r; git log --oneline >$HOME/log`;
  const { code, json } = run(repo, 'a', script);
  expect([code, json.outcome, json.hooksFired, locks(repo)]).toEqual([0, 'completed', false, ['task-a']]);
  expect([repo.git('show', `${json.branch}:work/tasks/done/a.md`), repo.beside('home').read('brief')]).toEqual([
    expect.stringContaining('Tabs.'),
    expect.stringContaining('Do it.'),
  ]);
  expect(repo.beside('home').read('log')).not.toContain('Complete');
  expect(JSON.parse(repo.read(`.git/turnkeeper/jobs/ended/${json.attempt}.json`))).toMatchObject({
    command: ['sh', '-c', script],
    exitCode: 0,
    outcome: 'completed',
  });
});

test('a spec comes to rest in specs/tasked', () => {
  const repo = ready({ 'work/specs/ready/s.md': task() });
  expect(repo.git('ls-tree', '-r', '--name-only', run(repo, 'spec:s', FINISH).json.branch, 'work/specs')).toBe(
    'work/specs/tasked/s.md',
  );
});

test('a handed-off or answered issue is next, with the note and the answer in its brief', () => {
  const repo = installed();
  expect(run(repo, 'issue:7', `${HAND_OFF}; echo x >left`).json.outcome).toBe('handed-off');
  expect([locks(repo), repo.git('show', 'work/issue-7:left')]).toEqual([[], 'x']);
  expect(run(repo, '--next', `grep -q 'Escape newlines' && ${ASK}`).json).toMatchObject({
    outcome: 'asked',
    decision: 'q-7',
  });
  expect(run(repo, '--next', 'true').reasons).toEqual(['nothing-ready']);
  repo.ok('answer', 'q-7', 'The cluster');
  expect(run(repo, '--next', `grep -q 'The cluster' {brief-file} && ${FINISH}`).json.outcome).toBe('completed');
});

test('an item whose agent waits is not next until the check is due', () => {
  const repo = ready();
  expect(run(repo, 'a', 'turnkeeper wait ci --for "The nightly build"').json.outcome).toBe('waiting');
  expect([locks(repo), run(repo, '--next', FINISH).reasons]).toEqual([[], ['nothing-ready']]);
  repo.ok('wait', 'ci', '--clear');
  expect(run(repo, '--next', 'turnkeeper wait ci --for "The rerun" --next-check 0s').json.outcome).toBe('waiting');
  expect(run(repo, '--next', FINISH).json.outcome).toBe('completed');
});

// No process can be made to outlive SIGKILL on demand, so this starts from the supervisor's finding.
test('with a process that cannot be stopped, the work is saved, the lock kept and the human asked', async () => {
  const repo = ready();
  const { attempt: attemptId } = repo.ok('claim', 'a');
  const ending = { stoppedBy: 'deadline', survivors: [4242] };
  const finished = { checkout: repo.write({ half: 'x' }).open(), item: parseItem('a'), attemptId, ending };
  const { outcome, decision } = await settle(finished);
  expect([outcome, [decision], locks(repo), repo.git('show', 'work/task-a:half')]).toEqual([
    'unstoppable',
    ids(repo),
    ['task-a'],
    'x',
  ]);
});

test('a failed verify bounces with the real reason', () => {
  const repo = ready({ '.turnkeeper/config.json': '{"verify":"echo 3 tests fail; exit 2"}' });
  expect(run(repo, 'a', FINISH)).toMatchObject({ code: 1, json: { outcome: 'verify-failed', decision: 'task:a' } });
  expect([repo.tk().stdout.includes('3 tests fail'), locks(repo)]).toEqual([true, []]);
});

test('a crash saves the work and asks nothing, until the third in a row', () => {
  const repo = ready();
  expect(run(repo, 'a', 'echo x >half; exit 7')).toMatchObject({ code: 1, json: { outcome: 'crashed', exitCode: 7 } });
  expect([run(repo, 'a', 'true').json.outcome, ids(repo), locks(repo), repo.git('show', 'work/task-a:half')]).toEqual([
    'no-outcome',
    [],
    [],
    'x',
  ]);
  expect(run(repo, 'a', 'kill -9 $$').json).toMatchObject({
    outcome: 'crashed',
    signal: 'SIGKILL',
    decision: 'task:a',
  });
});

test('before the deadline any tool call is told to hand off, with the header filled in', () => {
  const repo = ready().write({
    '../payload': JSON.stringify({ session_id: 's', tool_name: 'Bash', tool_input: { command: 'ls' } }),
  });
  const poll = `until sh -c ${shellQuote(hookLine(repo, 'claude', 'PreToolUse'))} <${repo.top}/payload | grep last_work_commit; do sleep 0.1; done`;
  expect(run(repo, 'a', `${poll}; ${HAND_OFF}`, '--deadline', '16s').json).toMatchObject({
    outcome: 'handed-off',
    exitCode: 0,
  });
  expect(repo.has('.git/turnkeeper/due')).toBe(false);
});

test('a run that asks and then finishes gives the decision too', () => {
  expect(run(ready(), 'a', `${ASK}; ${FINISH}`).json).toMatchObject({
    outcome: 'completed',
    decision: expect.any(String),
  });
});

test('an item that is cancelled during its run is released with no question', () => {
  const repo = ready();
  const { json } = run(repo, 'a', `turnkeeper -C ${repo.path} item cancel a; ${FINISH}`);
  expect([json.outcome, locks(repo), ids(repo)]).toEqual(['cancelled', [], []]);
});

test('a normal exit kills nothing, and what is left running keeps the worktree', () => {
  const repo = ready();
  run(repo, 'a', `sleep 30 >/dev/null 2>&1 & echo $! >$HOME/pid; ${FINISH}`);
  repo.ok('land', 'a', '--onto', 'main');
  expect([listProcesses(pidIn(repo, 'pid')).length, repo.tk('cleanup', 'a', '--json').reasons]).toEqual([
    1,
    ['in-use'],
  ]);
  process.kill(pidIn(repo, 'pid'));
});

test.each(['SIGINT', 'SIGTERM'])('%s is passed on, and the work is saved and released', async (signal) => {
  const repo = ready();
  const running = repo.tkAsync(
    ...argsOf('a', `trap 'echo ${signal} >got; exit' ${signal.slice(3)}; echo 1 >$HOME/up; sleep 30`),
  );
  await until(() => repo.beside('home').has('up'));
  expect(repo.tk('attention', '--idle', '--json').json).toMatchObject({ status: 'busy', running: ['task:a'] });
  running.child.kill(signal);
  expect([
    (await running).json.outcome,
    repo.git('show', 'work/task-a:got'),
    repo.tk('attention', '--idle').code,
  ]).toEqual(['interrupted', signal, 0]);
});

const REGISTERED = 'until ls "$(git rev-parse --git-dir)"/turnkeeper-writer/*.group; do sleep 0.05; done';

test('a run that died is suspicious, and its agent keeps the worktree until it ends too', async () => {
  const repo = ready();
  const running = repo.tkAsync(
    ...argsOf('a', `echo x >half; exec >/dev/null 2>&1; ${REGISTERED}; echo $$ >$HOME/pid; exec sleep 30`),
  );
  await until(() => repo.beside('home').has('pid'));
  running.child.kill('SIGKILL');
  await running;
  const [{ reason, next }] = repo.ok('attention').items;
  expect([reason, repo.run('sh', ['-c', `${next} --json`]).reasons]).toEqual(['run-died', ['in-use']]);
  process.kill(pidIn(repo, 'pid'));
  await until(() => repo.run('sh', ['-c', next]).code === 0);
  expect([repo.git('show', 'work/task-a:half'), repo.tk('attention', '--idle').code]).toEqual(['x', 0]);
});

test('a reused pid does not count as a writer', () => {
  const repo = ready();
  const checkout = repo.inside(run(repo, 'a', HAND_OFF).json.checkout);
  checkout.inside(checkout.open().gitDir).write({ [`turnkeeper-writer/v1.${process.pid}.1.x`]: '' });
  expect(run(repo, 'a', FINISH).json.outcome).toBe('completed');
});

test.each([
  ['echo \'{"verdict":"approve","findings":[]}\'', undefined],
  ['echo \'{"verdict":"block","findings":["No tests"]}\'', 'rejected'],
  ['echo \'{"verdict":"approve","findings":[]}\'; exit 1', 'reviewer-failed'],
  ['echo \'{"verdict":"approve","findings":[\'', 'verdict-cut-off'],
  ['echo Looks good', 'verdict-missing'],
])("a review gates completion and keeps the reviewer's edits: %s", (review, reason) => {
  const repo = ready();
  const { json } = run(repo, 'a', FINISH, '--review', `echo x >edit; ${review}`);
  expect([json.outcome, json.reason, repo.git('show', 'work/task-a:edit', 'work/task-a:task:a.txt')]).toEqual([
    reason ? 'review-failed' : 'completed',
    reason,
    'x\nwork',
  ]);
});

test.each([
  ['I use {braces}.\n```json\n{"findings":[{"a":"}"}],"verdict":"Approve"}\n```', 'approved'],
  ['Format: {"verdict":"approve"}\nMine: {"verdict":"block","findings":[]}', 'rejected'],
  ['Format: {"verdict":"approve"}\nMine: {"verdict":"blo', 'verdict-cut-off'],
  ['Format: {"verdict":"approve"}\nMine: {"findings":["It is', 'verdict-cut-off'],
  ['{"verdict":"block","findings":[{"verdict":"approve"}]}', 'rejected'],
  ['{verdict: approve}', 'verdict-unparseable'],
  ['{"verdict":"maybe"}', 'verdict-unparseable'],
])('the verdict in %j is %s', (output, status) => expect(readVerdict(output).status).toBe(status));

test('eight runs at once on two clones work through 40 tasks', async () => {
  const slugs = Array.from({ length: 40 }, (_, n) => `t${n}`);
  const { arbiter, clones } = clonesWithTasks(slugs);
  for (const clone of clones) clone.ok('init', '--harness', 'none', '--arbiter', 'origin');
  // Pids come round again within this test, so its processes are known by their command lines.
  const hang = `sleep 600.${process.pid}`;
  const agent = `n=\${TURNKEEPER_ITEM#task:t}
    if [ -f first-$n ]; then kind=0; else kind=$((n % 5)); echo x >first-$n; fi
    case $kind in 0) echo $n >>$HOME/built; ${FINISH};; 1) ${HAND_OFF};; 2) ${ASK};; 3) exit 9;; 4) ${hang} & wait;; esac`;
  const lane = async (clone) => {
    for (;;) {
      const { json, all } = await clone.tkAsync(...argsOf('--next', agent, '--deadline', '6s'));
      if (json.blockers?.[0].reason === 'nothing-ready') return;
      const next = { completed: ['land', json.item, '--onto', 'main'], asked: ['answer', json.decision, 'Yes'] }[
        json.outcome
      ];
      expect(json.outcome, all).toBeDefined();
      if (next) expect(await clone.tkAsync(...next)).toMatchObject({ code: 0, stderr: '' });
    }
  };
  await Promise.all(Array.from({ length: 8 }, (_, n) => lane(clones[n % 2])));
  const numbers = (name) => arbiter.beside('home').read(name).trim().split('\n').map(Number);
  const onTrunk = arbiter.git('ls-tree', '-r', '--name-only', 'main');
  expect(numbers('built').sort((a, b) => a - b)).toEqual(slugs.map((_, n) => n));
  expect([/^first-/gm, /^task:t/gm, /tasks\/done/g].map((pattern) => onTrunk.match(pattern).length)).toEqual([
    40, 40, 40,
  ]);
  expect([
    locks(arbiter),
    arbiter
      .run('ps', ['-Aww', '-o', 'args='])
      .stdout.split('\n')
      .filter((line) => line.includes(hang)),
    ...clones.map((clone) => clone.tk('attention', '--idle').stdout),
  ]).toEqual([[], [], 'Idle.\n', 'Idle.\n']);
});

test('an agent that dies in a rebase has it set aside, and the next run goes on from its branch', () => {
  const repo = ready();
  const clash = `echo 2 >README.md; git commit -qam 2; (cd ${repo.path}; echo 1 >README.md; git commit -qam 1)`;
  const { json } = run(repo, 'a', `${clash}; git rebase main; echo resolved >README.md; echo new >new; exit 1`);
  expect([json.outcome, locks(repo), repo.git('show', `${json.rescued}:README.md`)]).toEqual([
    'crashed',
    [],
    'resolved',
  ]);
  expect([ids(repo, 'suspicious'), repo.git('show', 'work/task-a:new')]).toEqual([
    [`rescued-work:${json.rescued}`],
    'new',
  ]);
  expect(run(repo, 'a', `grep -F ${json.rescued} && grep -x 2 README.md && ${FINISH}`).json.outcome).toBe('completed');
});

test('work on a branch that the agent made is submitted on the work branch', () => {
  const repo = ready();
  const { json } = run(repo, 'a', `git switch -qc mine; echo 1 >one; git add one; git commit -qm 1; ${FINISH}`);
  expect([json.outcome, repo.git('show', 'work/task-a:one')]).toEqual(['completed', '1']);
});

test.each(['git switch -q --detach other', 'git switch -q other'])(
  "another branch's commits are not taken along after %s",
  (look) => {
    const repo = ready();
    const other = repo.worktree('other').withEnv({ GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' });
    other.commit({ theirs: 'x' });
    repo.git('worktree', 'remove', other.path);
    const { json } = run(repo, 'a', `${look}; exit 1`);
    expect([json.outcome, json.rescued, repo.git('rev-list', 'main..work/task-a')]).toEqual(['crashed', undefined, '']);
  },
);

test('an item that three agents in a row give back with no note waits for a decision', () => {
  const repo = ready();
  const decisions = [1, 2, 3].map(() => run(repo, '--next', 'turnkeeper release a').json.decision);
  expect([decisions, run(repo, '--next', 'true').reasons]).toEqual([
    [undefined, undefined, 'task-a-given-back'],
    ['nothing-ready'],
  ]);
});

test.each([
  ['a branch named like ours', 'git switch -qc work/other; one; turnkeeper complete a'],
  ['a stopped rebase', 'git switch -q --detach; git commit -qm 0 --allow-empty; one; git rebase -x false -f main'],
])('a commit left on %s is set aside, and the run does not count as finished', (_, script) => {
  const repo = ready();
  const { json } = run(repo, 'a', `one() { echo 1 >one; git add one; git commit -qm One; }; ${script}; exit 0`);
  expect([json.outcome, repo.git('log', '--format=%s', json.rescued)]).toEqual([
    'no-outcome',
    expect.stringContaining('One'),
  ]);
});

test('a secret that going back to the branch would overwrite keeps the run unsettled', () => {
  const repo = ready({ '.env': 'sample' });
  const { reasons } = run(repo, 'a', 'git rebase -x false -f --root; git rm -q --cached .env; echo real >.env');
  expect([reasons.at(-1), locks(repo), repo.beside('repo.worktrees/task-a').read('.env')]).toEqual([
    'run-unsettled',
    ['task-a'],
    'real\n',
  ]);
});

test('going back to the branch leaves the edits in a submodule alone', () => {
  const repo = ready();
  repo.git('clone', '-q', '.', '../inner');
  for (const setting of ['protocol.file.allow always', 'submodule.recurse true'])
    repo.git('config', '--global', ...setting.split(' '));
  repo.git('submodule', '-q', 'add', repo.beside('inner').path, 'inner');
  repo.git('commit', '-qm', 'Add a submodule');
  const script = 'git submodule -q update --init; git rebase -x false -f HEAD^; echo edit >inner/README.md; exit 1';
  expect(repo.inside(run(repo, 'a', script).json.checkout).read('inner/README.md')).toBe('edit\n');
});

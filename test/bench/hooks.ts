import { join } from 'node:path';
import { DB, flags, relay, task } from '../support/fixtures.ts';
import { hookLine } from '../support/hooks.ts';
import { PROJECT } from '../support/scratch.ts';
import { board, command, range, transcript } from './scenes.ts';

const EVENTS = {
  codex: ['Stop', 'UserPromptSubmit', 'PreToolUse'],
  gemini: ['AfterAgent', 'BeforeAgent', 'BeforeTool'],
  copilot: ['Stop', 'UserPromptSubmit', 'PreToolUse'],
  cursor: ['stop', 'beforeSubmitPrompt', 'beforeShellExecution'],
  grok: ['Stop', 'UserPromptSubmit', 'PreToolUse'],
};
const PLUGINS = {
  opencode: `const hooks = await plugin({ directory: process.cwd(), client: { session: { get: async () => ({}) }, tui: { showToast: console.log } } });
    await hooks['chat.message']({ sessionID: 's' }, { message: {}, parts: [] });
    console.log('ending'); await hooks.event({ event: { type: 'session.idle', properties: { sessionID: 's' } } });`,
  pi: `const on = {}; plugin({ on: (name, handler) => (on[name] = handler) });
    const context = { cwd: process.cwd(), hasUI: true, sessionManager: { getSessionId: () => 's' }, ui: { notify: console.log, setWidget() {} } };
    await on.session_start({}, context); await on.before_agent_start({}, context);
    console.log('ending'); await on.agent_before_settle({ outcome: 'completed' }, context);`,
};

export function* hookCases(size, isLarge) {
  const repo = board(size);
  const goal = isLarge ? 3.5 : 1.8;
  const common = { cwd: repo.path, transcript_path: transcript(repo, size.transcript), permission_mode: 'default' };
  let turn = 0;
  const fire = (harness, event, payload) => ({
    folder: repo,
    argv: ['/bin/sh', '-c', hookLine(repo, harness, event)],
    input: JSON.stringify({ session_id: 's', prompt_id: `p${turn++}`, ...common, hook_event_name: event, ...payload }),
  });
  const tool = (text) => ({ tool_name: 'Bash', tool_input: { command: text }, command: text });
  const hook = (name, goal, prepare, expect) => ({ name, goal, prepare, expect, isHook: true });
  const stop = (last_assistant_message = 'Done.', more = {}) =>
    fire('claude', 'Stop', { last_assistant_message, ...more });
  const status = () => command(repo, 'attention', '--status');
  const preTool = (text) => () => fire('claude', 'PreToolUse', tool(text));

  yield hook('pre-tool, a command that cannot concern us', 0.2, preTool('npm test -- --run'), /^$/);
  yield hook('pre-tool, a git command', 1.6, preTool('git add -A && git commit -m "Fix the parser"'), /^$/);
  yield hook('pre-tool, denied', 1.6, preTool('git commit --no-verify -m wip'), /deny/);
  for (const [peer, ...args] of isLarge ? [] : [['block-no-verify'], ['cc-safety-net', 'hook', '--claude-code']]) {
    const argv = ['/bin/sh', '-c', [join(PROJECT, 'test/bench/peers/node_modules/.bin', peer), ...args].join(' ')];
    yield { name: `peer ${peer}, a harmless command`, prepare: () => ({ ...preTool('npm test -- --run')(), argv }) };
    yield {
      name: `peer ${peer}, a git command`,
      prepare: () => ({ ...preTool('git add -A && git commit -m "Fix the parser"')(), argv }),
    };
  }
  yield hook('session start', undefined, () => fire('claude', 'SessionStart', {}), /Open: /);
  yield hook('prompt', goal, () => fire('claude', 'UserPromptSubmit', { prompt: 'Go on.' }), /^$/);
  yield hook('stop', goal, stop, /decisions open/);
  yield { name: 'attention --status', goal, prepare: status, expect: /new=false/ };
  yield { name: 'attention --line', goal, prepare: () => command(repo, 'attention', '--line'), expect: /decisions/ };
  for (const [harness, [atStop, atPrompt, atTool]] of Object.entries(EVENTS)) {
    yield hook(`${harness} stop`, goal, () =>
      fire(harness, atStop, { last_assistant_message: 'Done.', timestamp: new Date() }),
    );
    yield hook(`${harness} prompt`, goal, () => fire(harness, atPrompt, { prompt: 'Go on.' }));
    yield hook(`${harness} pre-tool, denied`, 1.6, () => fire(harness, atTool, tool('git commit -n')), /deny/);
  }
  for (const [harness, turn] of Object.entries(PLUGINS)) {
    const script = `(async () => { const plugin = require('./.git/turnkeeper/runtime/plugins.cjs').${harness}; ${turn} })()`;
    yield hook(
      `${harness}: load, start, prompt and stop`,
      undefined,
      () => ({ folder: repo, argv: [process.execPath, '-e', script] }),
      /ending.*decisions open/s,
    );
  }

  const commit =
    (...settings) =>
    () => {
      repo.write({ 'src/a.txt': String(turn++) }).git('add', 'src');
      return { folder: repo, argv: ['git', ...settings, 'commit', '-qm', 'Change'] };
    };
  yield {
    ...hook('added to a commit', isLarge ? undefined : 2, commit()),
    minus: commit('-c', 'core.hooksPath=/dev/null'),
  };

  const ask = () => repo.ok('ask', 'db', ...flags({ ...DB, recommend: `${DB.recommend}${'!'.repeat(turn++ % 2)}` }));
  const after = (change, prepare) => () => change() && prepare();
  const reask = () => repo.tk('answer', 'db', '--withdraw') && ask();
  yield hook(
    'stop after an ask, blocking',
    goal,
    after(reask, () => stop('Done.', { session_id: `s${turn}` })),
    /"block"/,
  );
  yield hook(
    'stop after an ask, relayed',
    goal,
    after(reask, () => stop(relay(DB), { session_id: `s${turn}` })),
    /^(?!.*"block").*open for you/,
  );
  const quiet = (files) => () => {
    repo.write(files()).git('add', '-A');
    return repo.run('git', ['-c', 'core.hooksPath=/dev/null', 'commit', '-qm', 'Change']);
  };
  yield hook(
    'stop after a commit on the trunk',
    goal,
    after(
      quiet(() => ({ 'src/a.txt': String(turn++) })),
      stop,
    ),
    /decisions open/,
  );
  yield hook(
    'stop after a change to the ledger',
    goal,
    after(
      quiet(() => ({ [`work/tasks/ready/new${turn++}.md`]: task() })),
      stop,
    ),
    /decisions open/,
  );
  yield {
    ...hook(
      'stop with every cache deleted',
      undefined,
      after(() => repo.run('rm', ['-r', '.git/turnkeeper/cache']), stop),
      /decisions open/,
    ),
    runs: 5,
  };

  // Most clones are less plain: an upstream, commits not pushed yet, settings, worktrees, another name for the trunk.
  repo.git('branch', '-m', 'develop');
  quiet(() => ({ '.turnkeeper/config.json': '{"verify":"npm test"}' }))();
  repo.git('clone', '-q', '--bare', '.', '../origin.git');
  repo.git('remote', 'add', 'origin', '../origin.git');
  repo.git('push', '-qu', 'origin', 'develop');
  repo.git('remote', 'set-head', 'origin', 'develop');
  quiet(() => ({ 'src/a.txt': 'not pushed' }))();
  const [side] = range(8).map((index) => repo.worktree(`side${index}`));
  const aside = () => ({ ...stop('Done.', { cwd: side.path }), folder: side });
  yield hook(
    'stop in one of eight worktrees, with settings and a trunk ahead of its upstream',
    goal,
    aside,
    /decisions open/,
  );
}

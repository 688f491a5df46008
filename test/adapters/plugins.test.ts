// What only a long session shows. The real CLIs are in test/harness.
import { expect, test } from 'vitest';
import { DB, flags } from '../support/fixtures.ts';
import { installed } from '../support/hooks.ts';
import { CLI } from '../support/scratch.ts';

/** Both hosts, as far as the plugins use them. `heard` collects what reaches the model, and `seen` the human. */
const HOSTS = `
  const [heard, seen, on] = [[], [], {}];
  const plugins = require('./.git/turnkeeper/runtime/plugins.cjs');
  const tk = (args, env) => require('child_process').execFileSync(process.execPath, [${JSON.stringify(CLI)}, ...args], { env: { ...process.env, ...env } });
  const ASK = ${JSON.stringify(['ask', 'db', ...flags(DB)])};
  const hooks = plugins.opencode({ directory: process.cwd(), client: {
    session: {
      get: async ({ path }) => ({ data: { parentID: path.id.startsWith('child') ? 'main' : undefined } }),
      promptAsync: async ({ body }) => heard.push(body.parts[0].text),
    },
    tui: { showToast: async ({ body }) => seen.push(body.message) },
  } });
  const event = (type) => hooks.event({ event: { type, properties: { sessionID: 'main' } } });
  const prompt = (sessionID) => hooks['chat.message']({ sessionID }, { parts: Object.assign([], { push: ({ text }) => heard.push(text) }) });
  const request = () => hooks['experimental.chat.system.transform']({ sessionID: 'main' }, { system: heard });
  const tool = (sessionID, tool, args) => hooks['tool.execute.before']({ sessionID, tool }, { args });
  plugins.pi({ on: (name, handler) => (on[name] = handler) });
  const context = { cwd: process.cwd(), hasUI: true, sessionManager: { getSessionId: () => 'main' }, ui: { notify() {}, setWidget() {} } };
  const pi = async (name) => heard.push((await on[name]({}, context))?.message?.content ?? '');`;

function play(repo, script) {
  const whole = `${HOSTS}\n(async () => { ${script}; console.log(JSON.stringify({ heard: heard.join('\\n'), seen: seen.join('\\n') })); })()`;
  const { json, all } = repo.run(process.execPath, ['-e', whole]);
  expect(json, all).toBeDefined();
  return json;
}

function answered(harness) {
  const repo = installed(harness);
  repo.withEnv({ TURNKEEPER_SESSION: 'main' }).ok('ask', 'db', ...flags(DB));
  repo.ok('answer', 'db', 'MariaDB');
  return repo;
}

test("what an OpenCode subagent asks is its parent's to relay, and the parent hears the answer", () => {
  const { heard } = play(
    installed('opencode'),
    `await prompt('main'); await prompt('child');
    const env = {}; await hooks['shell.env']({ sessionID: 'child' }, { env }); tk(ASK, env);
    await event('session.idle'); tk(['answer', 'db', 'MariaDB']); await prompt('main')`,
  );
  expect(heard).toMatch(/holding this turn open.*MariaDB/s);
});

test("each OpenCode subagent's question tool shows as a prompt until it is answered", () => {
  const repo = installed('opencode');
  play(
    repo,
    `await prompt('main');
    for (const id of ['child1', 'child2']) await prompt(id), await tool(id, 'question', { questions: [{ question: id }] });
    await hooks['tool.execute.after']({ sessionID: 'child1', tool: 'question' })`,
  );
  expect(repo.ok('attention').items).toMatchObject([{ kind: 'prompt', excerpt: 'child2' }]);
});

test('OpenCode is told an answer once, and how to ask again after a compaction', () => {
  const script = `await prompt('main'); await request(); await request(); await event('session.compacted'); await request()`;
  expect(play(answered('opencode'), script).heard.match(/MariaDB|keeps decisions/g)).toEqual([
    'MariaDB',
    'keeps decisions',
    'keeps decisions',
  ]);
});

test('in OpenCode a hook that crashes before a tool call is reported', () => {
  const repo = installed('opencode').write({
    '.git/turnkeeper/runtime/part-pre-tool.cjs': 'throw new Error("damaged")',
  });
  expect(play(repo, `await tool('main', 'bash', { command: 'git commit -n' })`).seen).toContain('damaged');
});

test('a plugin that is still loaded does nothing after uninstall', () => {
  const script = `await prompt('main'); tk(ASK); tk(['uninstall']); await event('session.idle')`;
  expect(play(installed('opencode'), script).heard).not.toContain('holding this turn open');
});

test('an answer outlasts a Pi session that starts and compacts with no prompt', () => {
  const repo = answered('pi');
  play(repo, `await pi('session_start'); await pi('session_compact')`);
  expect(play(repo, `await pi('session_start'); await pi('before_agent_start')`).heard).toMatch(
    /keeps decisions.*MariaDB/s,
  );
});

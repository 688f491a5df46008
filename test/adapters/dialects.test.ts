import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DB, flags, relay } from '../support/fixtures.ts';
import { fire, hookLine, installed } from '../support/hooks.ts';

const BYPASS = 'git commit --no-verify';
const PATCH = '*** Begin Patch\n*** Add File: .git/turnkeeper/receipts/x\n+\n*** End Patch\n';

function asked(harnesses) {
  const repo = installed(harnesses);
  repo.ok('ask', 'db', ...flags(DB));
  const send = (file, event, payload, env) => fire(repo, file, event, { cwd: repo.path, ...payload }, env);
  return { repo, send, delivered: () => repo.ok('attention').items[0].delivered };
}

test('Codex gets no key that it does not know, and `exec` is a worker', () => {
  const { repo, send, delivered } = asked('codex');
  const stop = (source, last_assistant_message) => {
    repo.write({ '../t.jsonl': JSON.stringify({ type: 'session_meta', payload: { source } }) });
    return send('codex', 'Stop', { session_id: source, transcript_path: `${repo.top}/t.jsonl`, last_assistant_message })
      .answer;
  };
  expect(Object.keys(stop('cli', null))).toEqual(['decision', 'reason']);
  expect([stop('exec', relay(DB)).decision, delivered()]).toEqual([undefined, false]);
  const tool = (tool_name, command) => send('codex', 'PreToolUse', { tool_name, tool_input: { command } });
  expect(tool('Bash', 'git status').stdout).toBe('');
  expect(tool('apply_patch', PATCH).answer).toEqual({
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: 'deny',
      permissionDecisionReason: expect.any(String),
    },
  });
});

test("Gemini's commits get our hooks and nobody else's", () => {
  const { repo, send } = asked('gemini');
  repo.write({ '.git/hooks/commit-msg': '#!/bin/sh\nexit 1\n' }, 0o755);
  const tool = (command, more) =>
    send('gemini', 'BeforeTool', { tool_name: 'run_shell_command', tool_input: { command, ...more } }).answer;
  const shell = repo.withEnv({ GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.hooksPath', GIT_CONFIG_VALUE_0: '' });
  const commit = () =>
    shell.run('bash', ['-c', tool('git add -A && git commit -m x').hookSpecificOutput.tool_input.command]).code;
  repo.write({ a: 'x' });
  expect(commit()).toBe(0);
  repo.write({ 'work/tasks/ready/a.md': '---\nno end' });
  expect(commit()).toBe(1);
  expect([tool('git status'), tool(BYPASS).decision, tool('rm -r turnkeeper', { dir_path: '.git' }).decision]).toEqual([
    {},
    'deny',
    'deny',
  ]);
  expect(shell.tk('doctor').code).toBe(0);
});

test('Copilot waits for its transcript, and never judges an older reply', async () => {
  const { repo, send, delivered } = asked('copilot');
  const path = `${repo.top}/events.jsonl`;
  const log = (type, data, more) =>
    appendFileSync(path, `${JSON.stringify({ type, data, timestamp: '2020-01-01T00:00:00Z', ...more })}\n`);
  const payload = { session_id: 's', cwd: repo.path, timestamp: new Date().toISOString(), transcript_path: path };
  log('assistant.message', { content: relay(DB) });
  for (const type of ['hook.start', 'hook.end']) log(type, { hookType: 'agentStop' });
  expect([send('copilot', 'Stop', payload).answer.decision, delivered()]).toEqual(['block', false]);
  log('user.message', {});
  const stop = repo.start('sh', ['-c', hookLine(repo, 'copilot', 'Stop')], { input: JSON.stringify(payload) });
  await new Promise((wake) => setTimeout(wake, 300));
  log('assistant.message', { content: relay(DB) });
  log('hook.start', { hookType: 'agentStop' }, { timestamp: payload.timestamp });
  expect([JSON.parse((await stop).stdout).type, delivered()]).toEqual(['progress', true]);
});

test("Copilot's odd shapes: top-level context, a patch as a bare string, a subagent's Stop, and compaction", () => {
  const { send } = asked('copilot');
  const event = (name, more) => send('copilot', name, { session_id: 's', timestamp: 'now', ...more }).answer;
  expect(event('UserPromptSubmit').additionalContext).toContain(DB.choice);
  expect(event('PreToolUse', { tool_name: 'Edit', tool_input: PATCH }).hookSpecificOutput.permissionDecision).toBe(
    'deny',
  );
  expect([event('Stop', { agent_id: 'x' }), event('PreCompact')]).toEqual([{}, {}]);
  expect(event('UserPromptSubmit').additionalContext).toContain('ask KEY');
});

test('Cursor judges the reply that came earlier, prints JSON always, and never allows', () => {
  const { repo, send, delivered } = asked('cursor');
  const event = (name, more) =>
    send('cursor', name, {
      cursor_version: '2',
      conversation_id: 'c',
      cwd: undefined,
      workspace_roots: [repo.path],
      ...more,
    });
  const turn = (text, status = 'completed') =>
    event('afterAgentResponse', { text }) && event('stop', { status }).answer;
  expect([
    turn('Done.', 'aborted'),
    turn('Done.').followup_message.includes(DB.choice),
    turn(relay(DB)),
    delivered(),
  ]).toEqual([{}, true, {}, true]);
  expect(['ls', 'git status'].map((command) => event('beforeShellExecution', { command }).stdout)).toEqual([
    '{}\n',
    '{}\n',
  ]);
  expect(event('beforeShellExecution', { command: BYPASS }).answer).toMatchObject({
    permission: 'deny',
    agent_message: expect.stringContaining('git commit'),
  });
});

test("Grok's older Stop, which has no reply, blocks once, and its closing Stop not at all", () => {
  const { repo, send } = asked('grok');
  const stop = (sessionId, more) =>
    send('grok', 'Stop', { hookEventName: 'stop', sessionId, reason: 'end_turn', ...more }).answer.decision;
  expect([stop('old', { reason: 'shutdown' }), stop('old'), stop('old')]).toEqual([undefined, 'block', undefined]);
  expect([1, 2, 3].map(() => stop('new', { stopHookActive: false }))).toEqual(['block', 'block', undefined]);
  expect(hookLine(repo, 'grok', 'Stop')).not.toMatch(/\$\{?[A-Za-z_]/);
  repo.ok('answer', 'db', 'The cluster');
  send('grok', 'UserPromptSubmit', { hookEventName: 'user_prompt_submit', sessionId: 'new' });
  expect(stop('new', { stopHookActive: false })).toBe('block');
});

test.each([
  [
    'copilot',
    'Stop',
    { session_id: 's', timestamp: 'now' },
    'reason',
    { tool_name: 'Bash', tool_input: { command: BYPASS } },
    'hookSpecificOutput',
  ],
  [
    'cursor',
    'stop',
    { cursor_version: '2', conversation_id: 'c' },
    'followup_message',
    { tool_name: 'Shell', tool_input: { command: BYPASS } },
    'permission',
  ],
  [
    'grok',
    'Stop',
    { hookEventName: 'stop', sessionId: 's' },
    'reason',
    { toolName: 'run_terminal_command', toolInput: { command: BYPASS } },
    'decision',
  ],
])(
  "%s, running Claude's file too, is answered once and in its own dialect",
  (name, event, payload, blockKey, tool, denyKey) => {
    const { send } = asked(`claude,${name}`);
    expect(send('claude', 'Stop', payload).answer[blockKey]).toContain(DB.choice);
    expect(send(name, event, payload).stdout).not.toContain(DB.choice);
    expect(send('claude', 'PreToolUse', { ...payload, ...tool }).answer).toHaveProperty(denyKey);
  },
);

test('a payload that is not JSON, or is past the limit, passes and is reported', () => {
  const repo = installed();
  const stop = (input) => repo.run('sh', ['-c', hookLine(repo, 'claude', 'Stop')], { input });
  expect(stop('junk')).toMatchObject({ code: 0, json: { systemMessage: expect.stringContaining('not JSON') } });
  expect(stop('junk').stdout).toBe('');
  expect(stop(' '.repeat(17 << 20)).json.systemMessage).toContain('larger than the limit');
});

test('when the file that fired first has lost our line, the other takes over', () => {
  const repo = installed();
  repo.ok('init', '--shared', '--harness', 'claude');
  const start = (file) => fire(repo, file, 'SessionStart', { session_id: 's', cwd: repo.path }).stdout !== '';
  expect([start('claude.shared'), start('claude')]).toEqual([true, false]);
  repo.write({ '.claude/settings.json': '{}' });
  expect(start('claude')).toBe(true);
});

test('a private file that fired first keeps its place in a worktree that has no copy of it', () => {
  const repo = installed();
  repo.ok('init', '--shared', '--harness', 'claude');
  const side = repo.worktree('side');
  const input = JSON.stringify({ session_id: 's', cwd: side.path });
  const start = (file) => side.run('/bin/sh', ['-c', hookLine(repo, file, 'SessionStart')], { input }).stdout !== '';
  expect(start('claude')).toBe(true);
  side.run('rm', ['-rf', '.claude']);
  expect(start('claude.shared')).toBe(false);
});

test("doctor names a key that makes Codex drop its file, and Gemini's distrust under a trusted parent", () => {
  const repo = installed('codex,gemini');
  repo.write({ '.codex/hooks.json': JSON.stringify({ version: 1, ...JSON.parse(repo.read('.codex/hooks.json')) }) });
  const folders = { [repo.top]: 'TRUST_FOLDER', [repo.path]: 'DO_NOT_TRUST' };
  repo.beside('home').write({ '.gemini/trustedFolders.json': JSON.stringify(folders) });
  expect(repo.tk('doctor').stdout).toMatch(/Take "version" out.*Start `gemini`/s);
});

import { newRepo } from './scratch.ts';

export const FILES = {
  claude: '.claude/settings.local.json',
  'claude.shared': '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  copilot: '.github/hooks/turnkeeper.json',
  cursor: '.cursor/hooks.json',
  grok: '.grok/hooks/turnkeeper.json',
};

export function installed(harness = 'claude', repo = newRepo()) {
  repo.ok('init', '--harness', harness);
  return repo;
}

export function hookLine(folder, file, event) {
  const [entry] = JSON.parse(folder.read(FILES[file])).hooks[event].slice(-1);
  return (entry.hooks?.[0] ?? entry).command;
}

/** Runs an installed hook line as a harness does. `answer` is its last line of JSON. */
export function fire(folder, file, event, payload, env = {}) {
  const result = folder.run('/bin/sh', ['-c', hookLine(folder, file, event)], { input: JSON.stringify(payload), env });
  return {
    code: result.code,
    stdout: result.stdout,
    answer: JSON.parse(result.stdout.trim().split('\n').at(-1) || '{}'),
  };
}

/** A Claude Code session in a checkout, as its hooks see it. */
export function session(folder, id = 'one', env = {}) {
  const send = (event, more) =>
    fire(folder, 'claude', event, { session_id: id, cwd: folder.path, hook_event_name: event, ...more }, env).answer;
  const context = (answer) => answer.hookSpecificOutput?.additionalContext;
  return {
    send,
    shell: folder.withEnv({ CLAUDE_CODE_SESSION_ID: id, ...env }),
    start: (source = 'startup') => context(send('SessionStart', { source })),
    prompt: (prompt = 'Go on.') => context(send('UserPromptSubmit', { prompt })),
    stop: (reply = 'Done.', more = {}) => send('Stop', { last_assistant_message: reply, ...more }),
    tool: (tool_name, tool_input) => send('PreToolUse', { tool_name, tool_input }).hookSpecificOutput,
  };
}

export const WORKER = { TURNKEEPER_ROLE: 'worker' };

export type Role = 'primary' | 'worker' | 'subagent';

/** Who runs a command, as far as the environment tells. */
export interface Caller {
  role: Role;
  /** The agent's session, where its harness tells the shell. */
  session: string | undefined;
  /** False for a person at a terminal, or a script. */
  agent: boolean;
}

const SESSION_VARIABLES = [
  'TURNKEEPER_SESSION',
  'CODEX_THREAD_ID',
  'COPILOT_AGENT_SESSION_ID',
  'PI_SESSION_ID',
  'GROK_SESSION_ID',
  'CLAUDE_CODE_SESSION_ID',
];

const AGENT_VARIABLES = ['CLAUDECODE', 'GEMINI_CLI', 'OPENCODE', 'CURSOR_AGENT'];

/** `TURNKEEPER_ROLE` decides. Without it, an agent that nobody attends is a worker. */
export function roleOf(env: NodeJS.ProcessEnv, unattended: boolean): Role {
  const named = env.TURNKEEPER_ROLE?.trim().toLowerCase();
  if (named === 'worker' || named === 'primary') return named;
  return unattended ? 'worker' : 'primary';
}

/** Unsets what a supervising agent's harness has set, so that a worker is not taken for that agent. */
export const NO_SESSION = Object.fromEntries(
  [...SESSION_VARIABLES, ...AGENT_VARIABLES].map((name) => [name, undefined]),
);

export function callerOf(env: NodeJS.ProcessEnv): Caller {
  const session = SESSION_VARIABLES.map((name) => env[name]).find(Boolean);
  const role = roleOf(env, env.CLAUDE_CODE_SESSION_ATTENDED === '0');
  return { role, session, agent: !!session || AGENT_VARIABLES.some((name) => env[name]) };
}

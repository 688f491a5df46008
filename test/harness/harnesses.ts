import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { quietly } from '../../lib/base/files.ts';
import { listProcesses } from '../../lib/base/processes.ts';
import { shellQuote } from '../../lib/base/text.ts';
import { until } from '../support/fixtures.ts';
import { scriptedModel } from './model.ts';

const BIN = join(import.meta.dirname, 'clis/node_modules/.bin');
const KEY = 'dummy-key-for-the-scripted-model';

/** For each pinned CLI: its settings in a scratch HOME, its environment, and its command with and without a terminal. */
const HARNESSES = {
  claude: (url, root) => ({
    home: {
      '.claude.json': {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)] },
        projects: { [root]: { hasTrustDialogAccepted: true } },
      },
    },
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
    },
    headless: ['claude', '--permission-mode', 'acceptEdits', '--allowedTools=Bash', '-p'],
    terminal: ['claude', '--permission-mode', 'acceptEdits', '--allowedTools=Bash'],
  }),
  codex: (url, root, { sandbox = 'danger-full-access' }) => ({
    home: {
      '.codex/config.toml': `model = "gpt-5.5"\nmodel_provider = "mock"\napproval_policy = "never"\nsandbox_mode = "${sandbox}"\ncheck_for_update_on_startup = false
[analytics]\nenabled = false\n[features]\ndaemon_auto_start = false\ndefault_mode_request_user_input = true\n[projects."${root}"]\ntrust_level = "trusted"
[notice.model_migrations]\n"gpt-5.5" = "gpt-6-sol"\n[sandbox_workspace_write]\nexclude_slash_tmp = true
[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nwire_api = "responses"\nenv_key = "MOCK_KEY"\n`,
    },
    env: { MOCK_KEY: KEY },
    headless: ['codex', 'exec', '--dangerously-bypass-hook-trust'],
    terminal: ['codex', '--dangerously-bypass-hook-trust'],
  }),
  gemini: (url) => ({
    home: {
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false },
      },
    },
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    headless: ['gemini', '-m', 'gemini-2.5-flash', '--yolo', '-p'],
    terminal: ['gemini', '-m', 'gemini-2.5-flash', '-i'],
  }),
  copilot: (url) => ({
    env: {
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_ALLOW_ALL: 'true',
      COPILOT_PROVIDER_TYPE: 'anthropic',
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: 'claude-sonnet-4.5',
      // It unpacks 235 MB at its first start.
      XDG_CACHE_HOME: join(tmpdir(), 'turnkeeper-copilot-cache'),
    },
    headless: ['copilot', '--allow-all-tools', '-p'],
    terminal: ['copilot', '--allow-all-tools', '-i'],
  }),
  opencode: (url) => ({
    home: {
      '.config/opencode/opencode.json': {
        model: 'mock/m',
        autoupdate: false,
        share: 'disabled',
        provider: {
          mock: { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1`, apiKey: KEY }, models: { m: {} } },
        },
      },
    },
    env: {
      npm_config_offline: 'true',
      ...Object.fromEntries(
        ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'].map((name) => [
          `OPENCODE_DISABLE_${name}`,
          '1',
        ]),
      ),
    },
    headless: ['opencode', 'run'],
    terminal: ['opencode', '--prompt'],
  }),
  pi: (url) => ({
    home: {
      '.pi/agent/models.json': {
        providers: { mock: { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: KEY, models: [{ id: 'm' }] } },
      },
    },
    // Pi needs Node 22.
    env: {
      PI_OFFLINE: '1',
      PI_SKIP_VERSION_CHECK: '1',
      PI_TELEMETRY: '0',
      PATH: `${process.env.PI_NODE_DIR ?? ''}:${BIN}:${process.env.PATH}`.replace(/^:/, ''),
    },
    headless: ['pi', '--provider', 'mock', '--model', 'm', '--approve', '-p'],
    terminal: ['pi', '--provider', 'mock', '--model', 'm', '--approve'],
  }),
};

export const NAMES = Object.keys(HARNESSES);

/** A real CLI in a repository, talking to a scripted model. Its environment has nothing of the caller's but PATH. */
export async function harness(name, repo, steps, { env: more = {}, ...options } = {}) {
  const { url, requests } = await scriptedModel(steps);
  const { home = {}, env, headless, terminal } = HARNESSES[name](url, repo.path, options);
  const texts = Object.entries(home).map(([path, value]) => [
    path,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  repo.beside('home').write(Object.fromEntries(texts));
  repo.beside('tmp').write({ '.keep': '' });
  const PATH = env.PATH ?? `${BIN}:${process.env.PATH}`;
  const withEnv = (folder) => folder.withEnv({ TMPDIR: `${repo.top}/tmp`, SHELL: '/bin/bash', ...env, PATH, ...more });
  const withArgs = ([program, ...args], extra) => [
    program,
    ...(name === 'opencode' && args[0] === 'run' ? [...args, ...extra] : [...extra, ...args]),
  ];
  return {
    requests,
    command: headless,
    withEnv,
    run({ from = repo, args = [] } = {}) {
      const [program, ...rest] = withArgs(headless, args);
      const running = withEnv(from).start(program, [...rest, 'Do the task.']);
      onTestFinished(() => void running.child.kill());
      return running;
    },
    open: ({ args = [] } = {}) => inTerminal(withEnv(repo), [...withArgs(terminal, args), 'Do the task.']),
  };
}

/** Runs a command in a tmux server of its own. */
export function inTerminal(folder, command, width = 200) {
  const tmux = (...args) => folder.run('tmux', ['-u', '-S', `${folder.top}/tmux`, ...args]).stdout;
  tmux('new-session', '-d', '-x', String(width), '-y', '100', `${command.map(shellQuote).join(' ')}; sleep 60`);
  const pane = Number(tmux('display-message', '-p', '#{pane_pid}'));
  if (!(pane > 1)) throw new Error('tmux did not start.');
  onTestFinished(async () => {
    const left = () => listProcesses().filter(({ group }) => group === pane);
    // A CLI that is given time to leave writes to HOME while HOME is being removed.
    for (const { pid } of left()) quietly(() => process.kill(pid, 'SIGKILL'));
    tmux('kill-server');
    await until(() => left().length === 0);
  });
  const screen = (...more) => tmux('capture-pane', '-p', ...more);
  const sees = (text) =>
    until(() => screen().includes(text), 60).catch(() =>
      Promise.reject(new Error(`No "${text}" in:\n${screen().trim()}`)),
    );
  return { tmux, screen, sees, press: (...keys) => tmux('send-keys', ...keys) };
}

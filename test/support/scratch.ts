import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { openRepo } from '../../lib/git/repo.ts';

export const PROJECT = resolve(import.meta.dirname, '../..');
export const CLI = join(PROJECT, 'dist/turnkeeper.cjs');

/** A folder for one test, with its own HOME and git settings and nothing of the caller's environment. */
export function scratch() {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'tk-')));
  // A hook or a background sync may outlive its test and still be writing here, which is no failure.
  onTestFinished(() => void spawnSync('rm', ['-rf', top]));
  const home = join(top, 'home');
  mkdirSync(home);
  const settings = '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n';
  writeFileSync(join(home, '.gitconfig'), settings);
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1', LANG: 'C.UTF-8' };
  return { top, home, env, at: (path) => new Folder(resolve(top, path), env, top) };
}

/** A new repository with one commit on main. `init` adds arguments to `git init`. */
export function newRepo({ name = 'repo', files = { 'README.md': 'hello\n' }, init = [], empty = false } = {}) {
  const repo = scratch().at(name);
  mkdirSync(repo.path, { recursive: true });
  repo.git('init', '-q', ...init);
  if (!empty) repo.commit(files, 'First commit');
  return repo;
}

/** A bare arbiter and `count` clones that name it. */
export function newClones(count = 2, options = {}) {
  const seed = newRepo({ name: 'seed', ...options });
  seed.git('clone', '-q', '--bare', '.', '../arbiter.git');
  const arbiter = seed.beside('arbiter.git');
  const clones = Array.from({ length: count }, (_, index) => {
    seed.git('clone', '-q', arbiter.path, `../clone${index}`);
    const clone = seed.beside(`clone${index}`);
    clone.git('config', 'turnkeeper.arbiter', 'origin');
    return clone;
  });
  return { arbiter, clones };
}

export class Folder {
  constructor(path, env, top) {
    Object.assign(this, { path, env, top });
  }

  /** The library's view of this checkout. */
  open() {
    return openRepo(this.path, { env: this.env });
  }

  beside(name) {
    return new Folder(resolve(this.top, name), this.env, this.top);
  }

  inside(path) {
    return new Folder(resolve(this.path, path), this.env, this.top);
  }

  withEnv(env) {
    return new Folder(this.path, { ...this.env, ...env }, this.top);
  }

  run(program, args, { input = '', env = {} } = {}) {
    const options = { cwd: this.path, env: { ...this.env, ...env }, input, encoding: 'utf8', maxBuffer: 1 << 28 };
    // No test's timeout can interrupt a synchronous call, so each has its own.
    const { status, signal, stdout, stderr, error } = spawnSync(program, args, { ...options, timeout: 300_000 });
    if (error?.code === 'ETIMEDOUT') throw new Error(`${program} ${args.join(' ')} never ended: ${stdout}${stderr}`);
    return outcome(status, signal, stdout, stderr);
  }

  /** Like `run`, for things that must happen at once. */
  start(program, args, { input = '', env = {} } = {}) {
    const child = spawn(program, args, { cwd: this.path, env: { ...this.env, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => {}).end(input);
    const done = new Promise((settle) =>
      child.on('close', (...end) => settle(outcome(...end, output.stdout, output.stderr))),
    );
    return Object.assign(done, { child, output });
  }

  /** Runs the built command line. */
  tk(...args) {
    return this.run(process.execPath, [CLI, ...args]);
  }

  tkWithInput(input, ...args) {
    return this.run(process.execPath, [CLI, ...args], { input });
  }

  tkAsync(...args) {
    return this.start(process.execPath, [CLI, ...args]);
  }

  /** Runs a command that must succeed, and gives its JSON. */
  ok(...args) {
    const result = this.tk('--json', ...args);
    if (result.code !== 0) throw new Error(`turnkeeper ${args.join(' ')} exited ${result.code}: ${result.all}`);
    return result.json;
  }

  git(...args) {
    const result = this.run('git', args);
    if (result.code !== 0) throw new Error(`git ${args.join(' ')}: ${result.all}`);
    return result.stdout.trim();
  }

  /** Writes files by path. Null deletes one. */
  write(files, mode) {
    for (const [name, text] of Object.entries(files)) {
      const path = join(this.path, name);
      mkdirSync(dirname(path), { recursive: true });
      if (text === null) rmSync(path);
      else writeFileSync(path, text, { mode });
    }
    return this;
  }

  read(name) {
    return readFileSync(join(this.path, name), 'utf8');
  }

  has(name) {
    return existsSync(join(this.path, name));
  }

  commit(files, message = 'Change') {
    this.write(files).git('add', '-A', '--', ...Object.keys(files));
    this.git('commit', '-q', '--allow-empty', '-m', message);
    return this.git('rev-parse', 'HEAD');
  }

  worktree(name) {
    const worktree = this.beside(name);
    this.git('worktree', 'add', '-q', '-b', name, worktree.path);
    return worktree;
  }

  /** Every ref and where it points, to show that a refusal moved nothing. */
  refs(...patterns) {
    return this.git('for-each-ref', '--format=%(refname) %(objectname)', ...patterns);
  }
}

function outcome(code, signal, stdout, stderr) {
  return {
    code,
    signal,
    stdout,
    stderr,
    all: stdout + stderr,
    get json() {
      return JSON.parse(stdout);
    },
    /** The blockers' reasons, from a refusal printed with --json. */
    get reasons() {
      return JSON.parse(stdout).blockers?.map((blocker) => blocker.reason);
    },
  };
}

import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readText, removeFile } from '../base/files.ts';
import { lookFile } from '../git/look.ts';
import type { Repo } from '../git/repo.ts';
import { rememberCheckout } from '../git/repo.ts';
import { tryGit } from '../git/run.ts';
import { checkoutRoots, linkedGitDirs } from '../git/worktrees.ts';
import { type Change, Editor } from './editor.ts';
import {
  HUSKY,
  hooksPath,
  isHusky,
  runHusky,
  stripBlock,
  unwireGitHooks,
  wireGitHooks,
  wireTeamHooks,
} from './git-hooks.ts';
import { ourLines, withoutWiring, withWiring } from './harness-files.ts';
import { blockOf, withoutBlock } from './hook-line.ts';
import { type Install, installFile, readInstall, type Wiring } from './record.ts';
import { installRuntime, removeRuntime, toldMarkers } from './runtime.ts';
import { trackedAmong, wireHarnesses } from './worktree.ts';

export interface Setup {
  /** For every checkout of this clone. */
  wiring: Wiring[];
  /** For the team to commit. Undefined keeps everything private. */
  shared?: Wiring[];
  /** Every file that may hold wiring, of any harness. */
  paths: string[];
  launcher: string;
}

export interface Installed {
  changes: Change[];
  /** Changed files that git tracks, or should. */
  toCommit: string[];
}

/** Wires this clone, or brings its wiring up to date. A first, dry pass finds a malformed file before anything is written. */
export function install(repo: Repo, setup: Setup, dryRun = false): Installed {
  const planned = apply(repo, setup, new Editor(true));
  if (dryRun) return planned;
  for (const marker of toldMarkers(repo)) rmSync(marker, { recursive: true, force: true });
  rememberCheckout(repo);
  return apply(repo, setup, new Editor());
}

/** Takes the wiring out again. Every record stays, and so do the team's files unless `shared` or this clone wrote them. */
export function uninstall(repo: Repo, known: Wiring[], { dryRun = false, shared = false } = {}): Change[] {
  const pass = (editor: Editor) => {
    const { displaced, originals = {}, wiring = [], shared: written = [] } = readInstall(repo) ?? {};
    const isOursToUndo = (path: string) => shared || written.includes(path) || path in originals;
    const files = [...new Map([...known, ...wiring].map((each) => [each.path, each])).values()];
    for (const root of checkoutRoots(repo)) {
      const present = files.filter(({ path }) => existsSync(join(root, path)));
      const tracked = trackedAmong(
        repo,
        root,
        present.map(({ path }) => path),
      ).filter((path) => root !== repo.root || !isOursToUndo(path));
      for (const each of present.filter(({ path }) => !tracked.includes(path))) {
        const path = join(root, each.path);
        stripBlock(editor, join(dirname(path), '.gitignore'));
        editor.write(path, withoutWiring(readText(path) ?? '', each, path, originals[each.path]));
      }
    }
    unwireGitHooks(repo, editor, { displaced, shared: shared || written.length > 0 || displaced !== undefined });
    exclude(repo, editor, []);
    removeRuntime(repo, editor);
    return editor.changes;
  };
  const planned = pass(new Editor(true));
  if (dryRun) return planned;
  for (const gitDir of [repo.commonDir, ...linkedGitDirs(repo).values()]) removeFile(lookFile(gitDir));
  return pass(new Editor());
}

function apply(repo: Repo, { wiring, shared, paths, launcher }: Setup, editor: Editor): Installed {
  const { root } = repo;
  const old = readInstall(repo);
  const record: Install = {
    v: 1,
    ...old,
    originals: { ...old?.originals },
    version: VERSION,
    wiring,
    paths,
    shared: [...new Set([...(old?.shared ?? []), ...(shared ?? []).map((each) => each.path)])],
  };
  const roots = checkoutRoots(repo).filter((each) => existsSync(join(each, '.git')));
  const toCommit: string[] = [];
  let path = hooksPath(repo);
  installRuntime(repo, editor, launcher);

  if (root) {
    // Some harnesses read only one file. If that one is committed, no private place is left.
    const tracked = trackedAmong(
      repo,
      root,
      [...wiring, ...(shared ?? [])].map((each) => each.path),
    );
    for (const each of new Map([...wiring, ...(shared ?? [])].map((one) => [one.path, one])).values()) {
      const file = join(root, each.path);
      const text = readText(file);
      const isTheirs = text && each.hooks && !ourLines(text, file).length;
      if (isTheirs) record.originals[each.path] = text;
      const forTeam = record.shared.includes(each.path) || tracked.includes(each.path);
      if (isTheirs && !forTeam && couldBeOverwritten(repo, file))
        record.visible = [...new Set([...(record.visible ?? []), each.path])];
      const isUncommitted = shared && !tracked.includes(each.path);
      if (forTeam && (isUncommitted || text !== withWiring(text, each, file))) {
        editor.write(file, withWiring(text, each, file));
        toCommit.push(each.path);
      }
    }
  }
  if (root && shared) {
    if (!isHusky(path)) {
      record.displaced = path;
      runHusky(repo, editor, root);
      path = HUSKY;
    }
    const before = editor.changes.length;
    wireTeamHooks(editor, root, path);
    toCommit.push(...editor.changes.slice(before).map((change) => change.path.slice(root.length + 1)));
  }
  // An untracked copy of a team file would keep git from merging the commit that brings it.
  record.wiring = wiring.filter((each) => !record.shared.includes(each.path));
  exclude(
    repo,
    editor,
    record.wiring.map((each) => each.path).filter((each) => !record.visible?.includes(each)),
  );
  for (const each of roots) wireHarnesses(repo, editor, each, record);
  wireGitHooks(repo, editor, roots, record, path);
  if (!isDeepStrictEqual(old, JSON.parse(JSON.stringify(record))))
    editor.write(installFile(repo), `${JSON.stringify(record)}\n`);
  return { changes: editor.changes, toCommit };
}

/** A file that a teammate may yet commit, that git does not ignore, and beside which a copy can be ignored. */
const couldBeOverwritten = (repo: Repo, file: string): boolean =>
  !file.endsWith('.local.json') &&
  !existsSync(join(dirname(file), '.gitignore')) &&
  tryGit(repo, ['check-ignore', '--quiet', '--', file]).code === 1;

function exclude(repo: Repo, editor: Editor, paths: string[]): void {
  const file = join(repo.commonDir, 'info/exclude');
  const old = readText(file);
  const rest = withoutBlock(old ?? '');
  const block = blockOf(paths.map((path) => `/${path}`));
  if (paths.length) editor.write(file, rest.replace(/[^\n]$/, '$&\n') + block);
  else if (old !== undefined) editor.write(file, rest);
}

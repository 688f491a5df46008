import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readText } from '../base/files.ts';
import type { Repo } from '../git/repo.ts';
import { openCheckout, rememberCheckout } from '../git/repo.ts';
import { git, nulSeparated } from '../git/run.ts';
import { Editor } from './editor.ts';
import { wireGitHooks } from './git-hooks.ts';
import { withWiring } from './harness-files.ts';
import { blockOf } from './hook-line.ts';
import { type Install, readInstall } from './record.ts';
import { toldMarkers } from './runtime.ts';

/** Gives a checkout the wiring that this clone has, or mends it. Without `init` there is nothing to give. */
export function wireWorktree(checkout: Repo): void {
  const install = readInstall(checkout);
  if (!install || !checkout.root) return;
  rememberCheckout(checkout);
  const editor = new Editor();
  wireGitHooks(checkout, editor, [checkout.root], install);
  wireHarnesses(checkout, editor, checkout.root, install);
}

/** The same from a hook that has just proved the install sound, so that its next breakage is reported too. */
export function mendWiring(checkout: Repo): void {
  for (const marker of toldMarkers(checkout)) rmSync(marker, { recursive: true, force: true });
  wireWorktree(checkout);
}

/** A committed file is left alone, since a change to it would look like the agent's work. */
export function wireHarnesses(repo: Repo, editor: Editor, root: string, { wiring, visible = [] }: Install): void {
  const edits = wiring.flatMap((each) => {
    const path = join(root, each.path);
    const old = readText(path);
    const text = withWiring(old, each, path);
    return text === old ? [] : [{ name: each.path, path, text, existed: old !== undefined }];
  });
  const tracked = trackedAmong(
    repo,
    root,
    edits.flatMap(({ name, existed }) => (existed ? name : [])),
  );
  for (const { name, path, text, existed } of edits.filter(({ name }) => !tracked.includes(name))) {
    editor.write(path, text);
    // The list that all checkouts share lacks this name, so a copy of our own making is ignored from beside it.
    const rules = join(dirname(path), '.gitignore');
    if (!existed && visible.includes(name) && !existsSync(rules)) editor.write(rules, ignoring(name));
  }
}

const ignoring = (name: string): string => blockOf(['/.gitignore', `/${basename(name)}`]);

export const trackedAmong = (repo: Repo, root: string, paths: string[]): string[] =>
  paths.length && existsSync(root)
    ? nulSeparated(git(openCheckout(repo, root), ['ls-files', '-z', '--', ...paths]))
    : [];

/** Whether a file holds our wiring and nothing else, so that losing it loses nothing. */
export function isOwnWiring(install: Install | undefined, root: string, path: string): boolean {
  if (basename(path) === '.gitignore')
    return !!install?.visible?.some((name) => readText(join(root, path)) === ignoring(name));
  const wiring = install?.wiring.find((each) => each.path === path);
  return !!wiring && readText(join(root, path)) === withWiring(undefined, wiring, path);
}

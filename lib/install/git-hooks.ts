import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, rmSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { listFolder, readText } from '../base/files.ts';
import { shellQuote } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitOrNo } from '../git/run.ts';
import { checkoutRoots } from '../git/worktrees.ts';
import type { Editor } from './editor.ts';
import { putFront, removeFront } from './front.ts';
import { BEGIN, blockOf, GIT_HOOKS, gitHookBlock, withBlock, withoutBlock } from './hook-line.ts';
import type { Install } from './record.ts';

export const HUSKY = '.husky/_';
const SHEBANG = '#!/bin/sh\n';
const COMMON = '"$(git rev-parse --git-common-dir)"';

/** Where a hook goes that cannot take our lines. It keeps its name and its depth, so it still finds its way. */
const ASIDE = 'hooks.before-turnkeeper';

/** The user's own `core.hooksPath`. Gemini's shell overrides it for each command, and so does our front. */
export function hooksPath(repo: Repo): string {
  const words =
    gitOrNo(repo, ['config', '-z', '--show-scope', '--type=path', '--get-all', 'core.hooksPath'])?.split('\0') ?? [];
  const path =
    words.findLast((word, at) => at % 2 && words[at - 1] !== 'command' && !word.endsWith('turnkeeper/front')) ?? '';
  return resolve(repo.cwd, path) === join(repo.commonDir, 'hooks') ? '' : path;
}

export const isHusky = (path: string): boolean => /(^|\/)\.husky\/_\/?$/.test(path) && !isAbsolute(path);

/** Makes git run our hooks in these checkouts, along with whatever it ran before. */
export function wireGitHooks(
  repo: Repo,
  editor: Editor,
  roots: string[],
  { displaced }: Pick<Install, 'displaced'>,
  path = hooksPath(repo),
): void {
  if (path && !isHusky(path)) putFront(repo, editor, path);
  else removeFront(repo, editor);
  if (isHusky(path)) for (const root of roots) wireHusky(repo, editor, root, path, displaced);
  if (!path) for (const name of GIT_HOOKS) chain(repo, editor, name);
}

/** Lets husky set itself up in a checkout. */
export function runHusky(repo: Repo, editor: Editor, root: string, path = HUSKY): void {
  editor.step('run', `husky, which sets core.hooksPath to ${path}`, () => {
    const env = { ...repo.env, HUSKY: undefined };
    const { stdout } = spawnSync(process.execPath, [join(__dirname, 'husky/bin.js'), dirname(path)], {
      cwd: root,
      env,
      encoding: 'utf8',
    });
    if (!existsSync(join(root, path, 'h'))) throw new Error(`husky could not set itself up: ${stdout}`);
  });
}

/** The files that a team commits, for clones in which husky is active. */
export function wireTeamHooks(editor: Editor, root: string, path: string): void {
  for (const name of GIT_HOOKS) {
    const file = join(root, dirname(path), name);
    editor.write(file, withBlock(readText(file) ?? '', gitHookBlock(name)));
  }
  // With `core.autocrlf` they would be checked out with line ends that no shell reads, and block every commit.
  const attributes = join(root, dirname(path), '.gitattributes');
  const rules = ['.gitattributes', ...GIT_HOOKS].map((name) => `/${name} text eol=lf`);
  editor.write(attributes, withBlock(readText(attributes) ?? '', blockOf(rules)));
}

export function unwireGitHooks(
  repo: Repo,
  editor: Editor,
  { displaced, shared }: { displaced?: string; shared: boolean },
): void {
  const strip = (folder: string) => {
    for (const name of listFolder(folder)) stripBlock(editor, join(folder, name));
  };
  const path = hooksPath(repo);
  removeFront(repo, editor);
  const hooks = join(repo.commonDir, 'hooks');
  // A hook that the user has written since is the one that they want.
  const restored = GIT_HOOKS.filter(
    (name) => listFolder(join(repo.commonDir, ASIDE)).includes(name) && isOnlyOurs(readText(join(hooks, name)) ?? ''),
  );
  strip(hooks);
  const left = listFolder(join(repo.commonDir, ASIDE)).filter((name) => !restored.includes(name));
  for (const name of left) editor.step('leave', `${join(repo.commonDir, ASIDE, name)}, which no longer runs`, () => {});
  for (const name of restored) editor.move(join(repo.commonDir, ASIDE, name), join(hooks, name));
  const husky = isHusky(path) ? path : HUSKY;
  const turnOff = displaced !== undefined && isHusky(path);
  for (const folder of checkoutRoots(repo)
    .map((root) => join(root, husky))
    .filter((each) => existsSync(each))) {
    if (turnOff) editor.step('remove', folder, () => rmSync(folder, { recursive: true }));
    else strip(folder);
  }
  if (repo.root && shared) strip(join(repo.root, dirname(husky)));
  if (!turnOff) return;
  editor.step('update', 'core.hooksPath', () => {
    git(repo, ['config', '--local', '--unset', 'core.hooksPath']);
    if (hooksPath(repo) !== displaced) git(repo, ['config', '--local', 'core.hooksPath', displaced]);
  });
}

const isOnlyOurs = (text: string): boolean => ['', SHEBANG].includes(withoutBlock(text));

/** Takes our lines out of a file, and removes one that had no others. */
export function stripBlock(editor: Editor, file: string): void {
  const text = (lstatSync(file, { throwIfNoEntry: false })?.isFile() && readText(file)) || '';
  if (text.includes(BEGIN)) editor.write(file, isOnlyOurs(text) ? null : withoutBlock(text));
}

function chain(repo: Repo, editor: Editor, name: string): void {
  const [file, aside] = [join(repo.commonDir, 'hooks', name), join(repo.commonDir, ASIDE, name)];
  const stat = lstatSync(file, { throwIfNoEntry: false });
  const script = (stat?.isFile() && readText(file)) || '';
  const takesLines = script.includes(BEGIN) || (stat && stat.mode & 0o100 && /^#!.*\b(ba|da|k|z)?sh\b/.test(script));
  if (stat && !takesLines && existsSync(aside)) editor.move(aside, `${aside}.${Date.now()}`);
  if (stat && !takesLines) editor.move(file, aside);
  const next = (stat && !takesLines) || lstatSync(aside, { throwIfNoEntry: false }) ? `${COMMON}/${ASIDE}` : undefined;
  editor.write(file, withBlock(takesLines ? script : SHEBANG, gitHookBlock(name, { next })), 0o755);
}

/** Our lines go in husky's ignored stubs, where they need no commit and reach branches older than turnkeeper. */
function wireHusky(repo: Repo, editor: Editor, root: string, path: string, displaced: string | undefined): void {
  const folder = join(root, path);
  if (!existsSync(join(folder, 'h'))) {
    const model = checkoutRoots(repo)
      .map((each) => join(each, path))
      .find((each) => existsSync(join(each, 'h')));
    if (model) editor.step('create', folder, () => cpSync(model, folder, { recursive: true }));
    else if (!editor.changes.some(({ action }) => action === 'run')) runHusky(repo, editor, root, path);
  }
  // Turning husky on silences the hooks that git ran until then, so the stubs call them.
  const before = displaced === undefined ? undefined : resolve(root, displaced || join(repo.commonDir, 'hooks'));
  const silenced = before ? listFolder(before).filter((name) => /^[a-z0-9]+(-[a-z0-9]+)+$/.test(name)) : [];
  // `npm install` writes husky's stubs anew. It leaves these two hooks alone, and git runs one of them before a commit.
  const menders = ['post-index-change', 'reference-transaction'];
  const mend = `{ read -r turnkeeper; read -r turnkeeper; } <"\${0%/*}/pre-commit"; [ "$turnkeeper" = '${BEGIN}' ] || (set -- ${COMMON}/turnkeeper git rewire; . "$1/hook") </dev/null 2>/dev/null || true`;
  for (const name of new Set([...GIT_HOOKS, ...silenced, ...menders])) {
    const next = silenced.includes(name) ? (displaced ? shellQuote(displaced) : `${COMMON}/hooks`) : undefined;
    const block = gitHookBlock(name, { next, extra: menders.includes(name) ? [mend] : [] });
    editor.write(join(folder, name), withBlock(readText(join(folder, name)) ?? SHEBANG, block), 0o755);
  }
}

import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../base/files.ts';
import { shellQuote } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import type { Editor } from './editor.ts';
import { GIT_HOOKS, gitHookBlock, ONLY_OURS } from './hook-line.ts';

// The clone keeps its own copy of the program, so that hooks outlive an npx cache and follow the clone when it moves.

const onlyOurHooks = (repo: Repo): string => join(repo.stateDir, ONLY_OURS);

/** Made when a broken install has been reported, so that it is reported once. */
export const toldMarkers = (repo: Repo): string[] => [`${repo.stateDir}-hinted`, join(repo.stateDir, 'told-broken')];

const runtimeFiles = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (name) => /^[^/]+\.cjs$|^husky\/./.test(name) && name !== 'index.cjs',
  );

/**
 * The Node that ran `init` comes first, since an agent's PATH may have none, or an old one. Extra certificates would
 * triple its start and we never use them, so they are put by until it has started.
 */
export const findNode = (): string => `node=${shellQuote(process.execPath)}
[ -x "$node" ] || node=node
[ -z "$NODE_EXTRA_CA_CERTS" ] || export TURNKEEPER_CERTS="$NODE_EXTRA_CA_CERTS" NODE_EXTRA_CA_CERTS=`;

export function installRuntime(repo: Repo, editor: Editor, launcher: string): void {
  const runtime = join(repo.stateDir, 'runtime');
  const files = runtimeFiles(__dirname);
  const before = editor.changes.length;
  for (const name of files) editor.write(join(runtime, name), readFileSync(join(__dirname, name)));
  if (editor.changes.length > before) {
    const stale = listFolder(runtime).filter((name) => name !== 'husky' && !files.includes(name));
    // One line says it, not one for each file.
    editor.changes.length = before;
    editor.step('update', `${runtime} (version ${VERSION})`, () =>
      stale.map((name) => rmSync(join(runtime, name), { recursive: true, force: true })),
    );
  }
  editor.write(join(repo.stateDir, 'hook'), launcher);
  const self = 'self=$0\nwhile [ -L "$self" ]; do self=$(cd "$(dirname "$self")" && readlink "$self"); done';
  const shim = `#!/bin/sh\n${findNode()}\n${self}\nexec "$node" "\${self%/*}/../runtime/turnkeeper.cjs" "$@"\n`;
  editor.write(join(repo.stateDir, 'bin/turnkeeper'), shim, 0o755);
  // They also run for a git command in some other repository, which wants no hint.
  for (const name of GIT_HOOKS)
    editor.write(join(onlyOurHooks(repo), name), `#!/bin/sh\n${gitHookBlock(name, undefined, { hint: false })}`, 0o755);
}

export function removeRuntime(repo: Repo, editor: Editor): void {
  const paths = [
    ...['hook', 'bin', 'runtime', 'install.json'].map((name) => join(repo.stateDir, name)),
    onlyOurHooks(repo),
  ];
  for (const path of paths.filter((each) => existsSync(each)))
    editor.step('remove', path, () => rmSync(path, { recursive: true }));
}

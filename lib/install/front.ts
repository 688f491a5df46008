import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listFolder } from '../base/files.ts';
import type { Repo } from '../git/repo.ts';
import { git, gitOrNo } from '../git/run.ts';
import type { Editor } from './editor.ts';
import { GIT_HOOKS, gitHookBlock } from './hook-line.ts';

// When `core.hooksPath` names a folder that is committed, or shared with other repositories, we cannot write there.
// A folder of ours then stands in front of it and passes every hook on. An included file points git at it, so the
// user's own setting stays as they wrote it.

const INCLUDE = 'turnkeeper/front/gitconfig';

const USUAL = `applypatch-msg pre-applypatch post-applypatch pre-merge-commit prepare-commit-msg commit-msg post-commit
  pre-rebase post-rewrite pre-auto-gc sendemail-validate`.split(/\s+/);

const PASS_ON = `turnkeeper_folder=$(git config --type=path --get-all core.hooksPath | sed -n '/turnkeeper\\/front$/!h; $ {x;p;}')`;

export function putFront(repo: Repo, editor: Editor, path: string): void {
  const front = join(repo.stateDir, 'front');
  const present = listFolder(resolve(repo.cwd, path)).filter((name) => /^[a-z0-9-]+$/.test(name));
  for (const name of new Set([...GIT_HOOKS, ...USUAL, ...present])) {
    const next = '"${turnkeeper_folder:-$(git rev-parse --git-common-dir)/hooks}"';
    editor.write(join(front, name), `#!/bin/sh\n${gitHookBlock(name, { next, extra: [PASS_ON] })}`, 0o755);
  }
  // A relative path works only in the main checkout. The absolute one lapses by itself if the clone is moved.
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;
  const here = repo.commonDir.replace(/[*?[\\]/g, '\\$&');
  const when = (pattern: string, file: string) => `[includeIf ${quoted(`gitdir:${pattern}`)}]\n\tpath = ${file}\n`;
  editor.write(join(front, 'absolute.gitconfig'), `[core]\n\thooksPath = ${quoted(front)}\n`);
  editor.write(join(front, 'relative.gitconfig'), '[core]\n\thooksPath = .git/turnkeeper/front\n');
  editor.write(
    join(repo.commonDir, INCLUDE),
    when('**/.git', 'relative.gitconfig') + when(here, 'absolute.gitconfig') + when(`${here}/`, 'absolute.gitconfig'),
  );
  if (!gitOrNo(repo, ['config', '--local', '--fixed-value', '--get', 'include.path', INCLUDE])) {
    editor.step('update', 'include.path in the git config', () =>
      git(repo, ['config', '--local', '--add', 'include.path', INCLUDE]),
    );
  }
}

export function removeFront(repo: Repo, editor: Editor): void {
  const front = join(repo.stateDir, 'front');
  if (!existsSync(front)) return;
  editor.step('remove', front, () => {
    git(repo, ['config', '--local', '--add', 'include.path', INCLUDE]);
    git(repo, ['config', '--local', '--fixed-value', '--unset-all', 'include.path', INCLUDE]);
    rmSync(front, { recursive: true });
  });
}

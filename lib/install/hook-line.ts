// The shell that stands in harness settings and git hooks. Codex ties its trust to the exact text, and teams commit
// it, so it holds no path of any machine and must not change between releases.

const COMMON = '$(git rev-parse --git-common-dir || echo /dev/null)';
const HOME = `"${COMMON}/turnkeeper"`;

/** Puts the clone's git folder in $1. At the top of a checkout that needs no git, which would double a pass's cost. */
const FIND = `read -r tk tk <.git; set -- "\${tk:-.git}"; set -- "\${1%/worktrees/*}"; [ -r "$1/turnkeeper/hook" ] || set -- "${COMMON}"`;

/** The same with no variable, which spares git in the main checkout alone. */
const FIND_PLAINLY = `set -- .git; [ -r .git/turnkeeper/hook ] || set -- "${COMMON}"`;

export const NOT_INSTALLED =
  'This repository uses turnkeeper, which is not set up in this clone. To use it, install it and run: turnkeeper init';

/** The launcher's exit code for a refusal. Any other failure lets git go on. */
export const REFUSED = 75;

/** What a hook prints, and all that it does, when `doctor` fires it with TURNKEEPER_PROBE set. */
export const PROBE_ANSWER = 'turnkeeper: the probe arrived';

export interface LineOptions {
  /** Where to look for the repository, if the harness may run hooks elsewhere. */
  from?: string;
  /** What to print, once in a clone, when turnkeeper is not installed. */
  hint?: string;
  /** What else to print then, for a harness that takes silence for an error. */
  silence?: string;
  /** For a harness that will not run a line which names a variable of its own. */
  noVariables?: boolean;
}

/** `via` names the file that the line stands in. The launcher is sourced, which saves starting a second shell. */
export function hookLine(via: string, event: string, { from, hint, silence, noVariables }: LineOptions = {}): string {
  const run = `(${from ? `cd "${from}"; ` : ''}${noVariables ? FIND_PLAINLY : FIND}; set -- "$1/turnkeeper" ${via} ${event}; . "$1/hook") 2>/dev/null`;
  return [
    run,
    ...(hint ? [`(mkdir ${HOME}-hinted && echo '${hint}') 2>/dev/null`] : []),
    silence ? `echo '${silence}'` : 'true',
  ].join(' || ');
}

export const isOurLine = (command: unknown): boolean =>
  typeof command === 'string' && command.includes('/turnkeeper" ') && command.includes('. "$1/hook"');

export const BEGIN = '# >>> turnkeeper';
const END = '# <<< turnkeeper';

/** Our lines in a file that others write too. */
export const blockOf = (rows: string[]): string => `${[BEGIN, ...rows, END].join('\n')}\n`;

export const GIT_HOOKS = ['pre-commit', 'pre-push', 'post-checkout', 'post-merge'];

/** The folder of git hooks that run our checks and nobody else's, for a harness whose shell turns hooks off. */
export const ONLY_OURS = 'only-ours';

/** These are given input, which every part of the hook must get whole. */
const READERS = ['pre-push', 'post-rewrite', 'reference-transaction'];

/** git-lfs will not add its hook once there is one, and without it a push leaves the large files behind. */
const HAS_LFS = `[ -d "$turnkeeper/../lfs/objects" ] && command -v git-lfs >/dev/null && ! grep -qs '^git lfs' "$0"`;

interface Others {
  /** The folder of the hook to call afterwards, if it is there. */
  next?: string;
  extra?: string[];
}

/** The lines at the top of a git hook: our part if it has one. With `others` they keep everyone else's running too. */
export function gitHookBlock(name: string, others?: Others, { hint = true } = {}): string {
  const { next, extra = [] } = others ?? {};
  const feed = READERS.includes(name) ? `printf %s "$turnkeeper_input" | ` : '';
  const ours = [
    `turnkeeper=.git/turnkeeper; [ -r $turnkeeper/hook ] || turnkeeper=${HOME}`,
    'if [ -r "$turnkeeper/hook" ]; then',
    `  ${feed}(set -- "$turnkeeper" git ${name} "$@"; . "$1/hook") || [ $? != ${REFUSED} ] || exit 1`,
    ...(hint ? ['elif mkdir "$turnkeeper-hinted" 2>/dev/null; then', `  echo '${NOT_INSTALLED}' >&2`] : []),
    'fi',
    `export TURNKEEPER_RAN=${name}`,
  ];
  const rows = [
    ...(GIT_HOOKS.includes(name) ? ours : []),
    ...extra,
    ...(others && name === 'pre-push' ? [`if ${HAS_LFS}; then ${feed}git lfs pre-push "$@" || exit; fi`] : []),
    ...(next
      ? [`turnkeeper_next=${next}/${name}`, `[ ! -x "$turnkeeper_next" ] || ${feed}"$turnkeeper_next" "$@" || exit`]
      : []),
  ];
  if (!feed || (!next && !GIT_HOOKS.includes(name))) return blockOf(rows);
  const keep = 'turnkeeper_input=$(cat; echo .); turnkeeper_input=${turnkeeper_input%.}';
  const giveBack = ['[ -z "$turnkeeper_input" ] || exec <<TURNKEEPER', '${turnkeeper_input%?}', 'TURNKEEPER'];
  return blockOf([keep, ...rows, ...giveBack]);
}

export const withoutBlock = (script: string): string =>
  script.replace(new RegExp(`^${BEGIN}\\r?\\n[\\s\\S]*?^${END}\\r?\\n?`, 'gm'), '');

/** The block goes first, since the script may end in `exec` or `exit`. */
export const withBlock = (script: string, block: string): string =>
  withoutBlock(script).replace(/^(#!.*)?(\n)?/, (all, shebang) => (shebang ? `${shebang}\n${block}` : block + all));

import { resolve } from 'node:path';
import type { Call } from './shell.ts';

/** A git command, read as git reads it, so that the value of `-m` is never taken for a flag. */
export interface GitCall {
  verb: string;
  /** Each option by itself: `-am` gives `-a` and `-m`. */
  flags: string[];
  operands: string[];
  /** What `-c` and `--config-env` set. */
  settings: string[];
  cwd: string;
}

/** The options that take a value: short ones as letters, then long ones. */
const VALUED: Record<string, string> = {
  commit:
    'mFCct message file author date reuse-message reedit-message fixup squash template cleanup trailer pathspec-from-file',
  merge: 'mFsX message file strategy strategy-option into-name cleanup',
  pull: 'sXo strategy strategy-option depth',
  push: 'o push-option repo receive-pack exec',
  fetch: 'oj depth server-option',
  rebase: 'sXx onto strategy strategy-option exec',
  branch: 'u set-upstream-to contains no-contains points-at sort format',
  config: 'f file blob type default value comment',
  'update-ref': 'm',
  'symbolic-ref': 'm',
  clone: 'bou branch origin depth reference',
};

const BUILT_IN =
  /^(add|am|apply|bisect|blame|branch|cat-file|checkout|cherry-pick|clean|clone|commit|config|describe|diff|fetch|for-each-ref|grep|init|log|ls-\w+|merge|merge-base|mv|pull|push|rebase|reflog|remote|reset|restore|rev-\w+|revert|rm|shortlog|show|stash|status|submodule|switch|symbolic-ref|tag|update-ref|worktree)$/;

export function readGitCall(
  { program, args, cwd: start }: Call,
  aliasOf: (name: string) => string | undefined,
): GitCall | undefined {
  if (program !== 'git') return undefined;
  const settings: string[] = [];
  let [at, cwd] = [0, start];
  for (; args[at]?.startsWith('-'); at++) {
    const [, option, attached] = /^(--[\w-]+|-\w)=?(.+)?$/s.exec(args[at] as string) ?? [];
    const value = /^(-C|-c|--git-dir|--work-tree|--namespace|--config-env)$/.test(option ?? '')
      ? (attached ?? args[++at] ?? '')
      : '';
    if (option === '-C') cwd = resolve(cwd, value);
    if (option === '-c' || option === '--config-env') settings.push(value);
  }
  const [name = '', ...given] = args.slice(at);
  const alias =
    !name || BUILT_IN.test(name)
      ? undefined
      : (settings.find((each) => each.startsWith(`alias.${name}=`))?.replace(/^.*?=/, '') ?? aliasOf(name));
  const [verb = '', ...words] = [
    ...(alias
      ?.replace(/^!git /, '')
      .trim()
      .split(/\s+/) ?? [name]),
    ...given,
  ];

  const [letters = '', ...long] = (Object.hasOwn(VALUED, verb) ? (VALUED[verb] as string) : '').split(' ');
  const call: GitCall = { verb, flags: [], operands: [], settings, cwd };
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string;
    if (word === '--') return { ...call, operands: [...call.operands, ...words.slice(index + 1)] };
    if (word.startsWith('--')) {
      call.flags.push(word.replace(/=.*/s, ''));
      if (
        word.length > 4 &&
        long.some((option) => option.startsWith(word.slice(2))) &&
        !(verb === 'merge' && word === '--squash')
      )
        index++;
    } else if (/^-./.test(word)) {
      // These two take their value only when it is attached.
      const end = [...word].findIndex(
        (letter, place) => place > 0 && (letters.includes(letter) || (verb === 'commit' && 'uS'.includes(letter))),
      );
      call.flags.push(...[...word.slice(1, end < 0 ? undefined : end + 1)].map((letter) => `-${letter}`));
      if (end === word.length - 1 && letters.includes(word[end] as string)) index++;
    } else call.operands.push(word);
  }
  return call;
}

const hasFlag = ({ flags }: GitCall, ...names: string[]): boolean => flags.some((flag) => names.includes(flag));

export const runsHooks = ({ verb, operands }: GitCall): boolean =>
  /^(commit|push|merge|pull|rebase|am|cherry-pick|revert)$/.test(verb) ||
  (verb === 'worktree' && operands[0] === 'add');

export function skipsHooks(git: GitCall): boolean {
  const skips = (flag: string) =>
    (flag.length > 5 && '--no-verify'.startsWith(flag)) || (flag === '-n' && /^(commit|am)$/.test(git.verb));
  return runsHooks(git) && skips(git.flags.findLast((flag) => skips(flag) || flag === '--verify') ?? '');
}

export function setsHooksPath(git: GitCall): boolean {
  const isKey = (text = '') => /^core\.hookspath(=|$)/i.test(text);
  if (git.settings.some(isKey)) return true;
  if (git.verb !== 'config' || git.flags.some((flag) => /^(--get|--list$|-l$)/.test(flag))) return false;
  const [action = '', ...rest] = /^(get|set|unset|list|(remove|rename)-section)$/.test(git.operands[0] ?? '')
    ? git.operands
    : ['', ...git.operands];
  const all = [action, ...git.flags].join(' ');
  if (/(remove|rename)-section/.test(all)) return rest[0]?.toLowerCase() === 'core';
  return isKey(rest[0]) && action !== 'get' && (rest.length > 1 || /unset/.test(all));
}

/** The refs that a command would delete or move, by their full names. `remote` ones are on another repository. */
export function changedRefs(git: GitCall, input: string): { ref: string; remote?: 'moved' | 'deleted' }[] {
  const { verb, operands } = git;
  const named = (names: (string | undefined)[]) =>
    names.flatMap((name) =>
      name ? { ref: /^refs\/|^\uFFFD/.test(name) ? name : `refs/heads/${name.replace(/^heads\//, '')}` } : [],
    );
  if (verb === 'update-ref')
    return named(hasFlag(git, '--stdin') ? (input.match(/refs\/\S+|\uFFFD/g) ?? []) : [operands[0]]);
  if (verb === 'symbolic-ref') return named(operands.length > 1 || hasFlag(git, '-d', '--delete') ? [operands[0]] : []);
  if (verb === 'checkout' || verb === 'switch')
    return named(hasFlag(git, '-B', '-C', '--force-create') ? [operands[0]] : []);
  if (verb === 'branch') {
    if (hasFlag(git, '-r', '--remotes')) return [];
    if (hasFlag(git, '-d', '-D', '--delete')) return named(operands);
    if (hasFlag(git, '-m', '-M', '--move'))
      return [...named(operands), ...(operands.length === 1 ? [{ ref: 'HEAD' }] : [])];
    return named(hasFlag(git, '-C') ? [operands.at(-1)] : hasFlag(git, '-f', '--force') ? [operands[0]] : []);
  }
  const specs = operands.slice(1).map((spec) => spec.replace(/^\+/, '').split(':'));
  if (verb === 'fetch') return named(specs.map(([, to]) => to));
  if (verb !== 'push' || hasFlag(git, '-n', '--dry-run')) return [];
  if (hasFlag(git, '--mirror')) return [{ ref: 'refs/*', remote: 'moved' }];
  const isLocal = operands[0] === '.';
  return specs.flatMap(([from, to = from]) =>
    named([to]).map(({ ref }) => ({
      ref,
      remote: isLocal ? undefined : !from || hasFlag(git, '-d', '--delete') ? ('deleted' as const) : ('moved' as const),
    })),
  );
}

import { basename, resolve } from 'node:path';
import type { Call } from './shell.ts';

/** Programs that run their arguments: the options that take a value, and how many operands come before the command. */
const WRAPPERS: Record<string, [options: string, operands?: number]> = {
  builtin: [''],
  bunx: ['-p --package'],
  caffeinate: ['-t -w'],
  chronic: [''],
  command: [''],
  'cross-env': [''],
  doas: ['-u -C'],
  env: ['-u --unset -C --chdir -P'],
  exec: ['-a'],
  flock: ['-w -E --timeout', 1],
  gtimeout: ['-s -k --signal --kill-after', 1],
  ionice: ['-c -n'],
  nice: ['-n --adjustment'],
  nohup: [''],
  npx: ['-p --package --prefix'],
  pnpx: [''],
  setsid: [''],
  stdbuf: ['-i -o -e'],
  sudo: ['-u -g -h -p -C -D -R -T -U --user --group'],
  time: ['-f -o'],
  timeout: ['-s -k --signal --kill-after', 1],
  watch: ['-n --interval'],
  xargs: ['-I -J -n -P -L -d -a -E -s --max-args --max-procs --delimiter'],
};

/** The same under a subcommand, as in `npm exec`. */
const RUNNERS = /^(npm (exec|x)|(pnpm|yarn) (exec|dlx)|bun x|(uv|poetry|pipenv|pixi) run|(bundle|mise) exec)$/;

const DEEPEST = 16;

/** The calls that a call comes down to. */
export function unwrap(given: Call, depth = 0): Call[] {
  const call = { ...given, program: programName(given.program) };
  const { program, args } = call;
  const inner = ([next = '', ...rest]: string[], changes: Partial<Call> = {}) =>
    unwrap({ ...call, ...changes, program: next, args: rest }, depth + 1);
  if (depth > DEEPEST) return [call];
  if (program === 'direnv' && args[0] === 'exec') return inner(args.slice(2));
  if (RUNNERS.test(`${program} ${args[0]}`)) return inner(['npx', ...args.slice(1)]);
  if (/^(node|bun|yarn|pnpm)$/.test(program) && programName(args[0] ?? '').startsWith('turnkeeper')) return inner(args);
  if (program === 'find') return [call, ...findActions(call).flatMap((words) => inner(words))];
  if (!Object.hasOwn(WRAPPERS, program) || (program === 'command' && /^-[vV]/.test(args[0] ?? ''))) return [call];

  const [valued, operands = 0] = WRAPPERS[program] as [string, number?];
  const changes = { env: { ...call.env }, cwd: call.cwd };
  let [at, left, placeholder] = [0, operands, ''];
  for (; at < args.length; at++) {
    const arg = args[at] as string;
    const [, name, assigned] = /^(\w+)=(.*)$/s.exec(arg) ?? [];
    const [, option = '', attached] = /^(--[\w-]*|-\w?)=?(.+)?$/s.exec(arg) ?? [];
    if (name) changes.env[name] = assigned ?? '';
    else if (!option && left-- === 0) break;
    if (
      /^(-c|--call|--command|-S|--split-string)$/.test(option) &&
      !valued.includes(option) &&
      /^(npx|flock|env)$/.test(program)
    ) {
      return inner(['sh', '-c', [attached ?? [], args.slice(at + 1)].flat().join(' ')], changes);
    }
    const value = option && valued.split(' ').includes(option) ? (attached ?? args[++at] ?? '') : '';
    if (program === 'env' && /^(-u|--unset)$/.test(option)) changes.env[value] = null;
    if (program === 'env' && /^(-i?|--ignore-environment)$/.test(option)) changes.env['*'] = null;
    if (program === 'env' && /^(-C|--chdir)$/.test(option)) changes.cwd = resolve(call.cwd, value);
    if (program === 'xargs' && /^-[IJ]$/.test(option)) placeholder = value;
  }
  const words = args.slice(at);
  if (words.length === 0) return [call];
  if (program !== 'xargs') return inner(program === 'watch' ? ['sh', '-c', words.join(' ')] : words, changes);
  const fed = call.input.split(/[\s\0]+/).filter(Boolean);
  if (!placeholder) return inner([...words, ...fed], { input: '' });
  return (fed.length ? fed.slice(0, 30) : ['']).flatMap((each) =>
    inner(
      words.map((word) => word.replaceAll(placeholder, each)),
      { input: '' },
    ),
  );
}

/** `/usr/bin/git`, `turnkeeper@latest` and `dist/turnkeeper.cjs` by their plain names. */
const programName = (word: string): string =>
  basename(word).replace(/^(turnkeeper[a-z-]*?)(@.*|-\d.*\.tgz|\.cjs)$/, '$1');

/** What `find` runs. Unless it filters, it runs that on the folders it is given too. */
function findActions({ args }: Call): string[][] {
  const first = args.findIndex((arg) => /^[-(!]/.test(arg));
  const filters = args.some((arg) => /^-(i?name|i?path|regex|newer|[acm](time|min)|size|empty)$/.test(arg));
  const name = args.find((_, at) => /^-i?name$/.test(args[at - 1] ?? ''));
  const roots = args.slice(0, first).map((root) => (filters ? `${root}/${name ?? 'some-file'}` : root));
  return args.flatMap((arg, at) => {
    if (arg === '-delete') return [['rm', '-r', ...roots]];
    if (!/^-(exec|ok)(dir)?$/.test(arg)) return [];
    const end = args.findIndex((each, index) => index > at && (each === ';' || each === '+'));
    return [args.slice(at + 1, end < 0 ? undefined : end).flatMap((word) => (word === '{}' ? roots : word))];
  });
}

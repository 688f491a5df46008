import { fstatSync } from 'node:fs';
import { type ParseArgsConfig, parseArgs } from 'node:util';
import { cli } from '../../lib/base/cli.ts';
import { writeAll } from '../../lib/base/files.ts';
import { EXIT, errorCode, messageOf, Refusal, usageError } from '../../lib/base/refusal.ts';
import { plain, safeJson } from '../../lib/base/text.ts';
import { openRepo, type Repo } from '../../lib/git/repo.ts';

/** text: `--flag VALUE`. list: the same, repeatable. switch: `--flag`. optional: `--flag [VALUE]`, '' when bare. */
type Kind = 'text' | 'list' | 'switch' | 'optional';

type Flags<Kinds extends Record<string, Kind>> = {
  [Name in keyof Kinds]?: Kinds[Name] extends 'switch' ? boolean : Kinds[Name] extends 'list' ? string[] : string;
};

export interface Call<Kinds extends Record<string, Kind>> {
  /** Opened on first use. */
  readonly repo: Repo;
  /** Where relative paths start: the working directory, or -C. */
  directory: string;
  args: string[];
  /** What follows `--`. It is also the end of `args`. */
  rest: string[];
  flags: Flags<Kinds> & { json?: boolean };
  /** The positional argument at `index`, or a usage error that names it. */
  need(index: number, name: string): string;
}

/** `result` is printed with --json, and `text` without. */
export interface Output {
  result: { status: string };
  text: string;
  code?: number;
  /** A view, which on a terminal is wrapped to its width and given colour. */
  view?: boolean;
}

export interface Command<Kinds extends Record<string, Kind>> {
  /** The first line is the summary. It ends with an example. */
  help: string;
  flags: Kinds;
  /** How many positional arguments it takes at most. */
  most: number;
  /** Gives nothing when it has printed for itself. */
  run(call: Call<Kinds>): Output | undefined | Promise<Output | undefined>;
}

export interface Script {
  help: string;
  main(argv: string[]): Promise<void>;
}

const COMMON = 'Every command also takes --json, -C DIR and --help.';

export function command<const Kinds extends Record<string, Kind>>(spec: Command<Kinds>): Script {
  async function main(argv: string[]): Promise<void> {
    const json = argv.slice(0, argv.includes('--') ? argv.indexOf('--') : undefined).includes('--json');
    try {
      const call = parse(spec, argv);
      if (!call) return print(`${spec.help.trim()}\n\n${COMMON}`);
      const output = await spec.run(call);
      if (!output) return;
      const { result, text, code = EXIT.done, view } = output;
      process.exitCode = code;
      if (json) print(safeJson(result));
      else if (text)
        print(view && isTerminal('stdout') ? await (await import('./screen.ts')).dress(text) : plain(text));
    } catch (error) {
      if (json) print(safeJson(failure(error)));
      else warn(messageOf(error));
      process.exitCode = error instanceof Refusal ? error.exitCode : EXIT.refused;
    }
  }
  return { help: spec.help, main };
}

export function print(text: string): void {
  try {
    writeAll(1, `${text}\n`);
  } catch (error) {
    // A reader such as `head` may leave early, which is no failure of ours.
    if (errorCode(error) === 'EPIPE') process.exit();
    throw error;
  }
}

export const warn = (text: string): void => writeAll(2, `turnkeeper: ${plain(text)}\n`);

/** A pipe or a file is ruled out first, since asking the stream itself is slow. */
export const isTerminal = (name: 'stdin' | 'stdout'): boolean =>
  fstatSync(name === 'stdin' ? 0 : 1).isCharacterDevice() && !!process[name].isTTY;

/** What to add when the arbiter was not reached. */
export const unsentNote = (unsent: string | undefined): string | undefined =>
  unsent && `The arbiter does not have this yet. ${unsent}\nTo send it later: ${cli('sync')}`;

export const leftOutNote = (leftOut: string[] = []): string | false =>
  leftOut.length > 0 && `Left uncommitted, as they look like secrets or are repositories: ${leftOut.join(', ')}`;

function failure(error: unknown) {
  if (!(error instanceof Refusal))
    return { status: 'failed', blockers: [{ reason: 'failed', message: messageOf(error) }] };
  return { status: error.exitCode === EXIT.unknown ? 'unknown' : 'refused', blockers: error.blockers };
}

/** Undefined when help was asked for. */
function parse<Kinds extends Record<string, Kind>>(spec: Command<Kinds>, argv: string[]): Call<Kinds> | undefined {
  const kinds: Record<string, Kind> = { ...spec.flags, json: 'switch', help: 'switch', directory: 'text' };
  const options: NonNullable<ParseArgsConfig['options']> = {};
  for (const [name, kind] of Object.entries(kinds)) {
    options[name] = { type: kind === 'switch' ? 'boolean' : 'string', multiple: kind === 'list' };
  }
  options.help = { type: 'boolean', short: 'h' };
  options.directory = { type: 'string', short: 'C' };
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length;
  let taken = -1;
  const words = argv.flatMap((word, index) => {
    const kind = index < end && word.startsWith('--') ? kinds[word.slice(2)] : undefined;
    if (index === taken) return [];
    const next = argv[index + 1];
    if (kind === 'optional' && (next ?? '-').startsWith('-')) return `${word}=`;
    // Text may begin with a dash, as a Markdown list does. No argument can hold a NUL, so one marks it as text.
    if (index < end && /^-[\s\d]/.test(word)) return `\0${word}`;
    if ((kind !== 'text' && kind !== 'list') || next === undefined || /^--[a-z-]*$/.test(next)) return word;
    taken = index + 1;
    return `${word}=${next}`;
  });
  let parsed: ReturnType<typeof parseArgs>;
  try {
    parsed = parseArgs({ args: words, options, allowPositionals: true });
  } catch (error) {
    throw usageError(`${messageOf(error).split('. To specify')[0]}. See --help.`.replace('..', '.'));
  }
  const { values } = parsed;
  const args = parsed.positionals.map((word) => word.replace('\0', ''));
  if (values.help) return undefined;
  if (args.length > spec.most)
    throw usageError(`Unexpected argument "${args[spec.most]}". Quote text that has spaces.`);
  const directory = String(values.directory ?? '.');
  let repo: Repo | undefined;
  return {
    get repo() {
      repo ??= openRepo(directory);
      return repo;
    },
    directory,
    args,
    rest: argv.slice(end + 1),
    flags: values as Flags<Kinds>,
    need(index, name) {
      const value = args[index];
      if (value === undefined) throw usageError(`${name} is missing. See --help.`);
      return value;
    },
  };
}

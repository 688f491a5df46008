import { type ParseArgsConfig, parseArgs } from 'node:util';
import { EXIT, messageOf, Refusal, usageError } from '../../lib/base/refusal.ts';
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
  /** Adds colour or wrapping once the text is free of control characters. */
  dress?: (text: string) => string;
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
      const { result, text, code = EXIT.done, dress = (same: string) => same } = output;
      if (json || text) print(json ? safeJson(result) : dress(plain(text)));
      process.exitCode = code;
    } catch (error) {
      if (json) print(safeJson(failure(error)));
      else process.stderr.write(`turnkeeper: ${plain(messageOf(error))}\n`);
      process.exitCode = error instanceof Refusal ? error.exitCode : EXIT.refused;
    }
  }
  return { help: spec.help, main };
}

export function print(text: string): void {
  // A reader such as `head` may leave early, which is no failure of ours.
  if (!process.stdout.listenerCount('error')) process.stdout.on('error', () => process.exit());
  process.stdout.write(`${text}\n`);
}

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
  const words = argv.flatMap((word, index) => {
    const kind = index < end && word.startsWith('--') ? kinds[word.slice(2)] : undefined;
    return kind === 'optional' && (argv[index + 1] ?? '-').startsWith('-') ? `${word}=` : word;
  });
  let parsed: ReturnType<typeof parseArgs>;
  try {
    parsed = parseArgs({ args: words, options, allowPositionals: true });
  } catch (error) {
    throw usageError(`${messageOf(error).split('. To specify')[0]}. See --help.`.replace('..', '.'));
  }
  const { values, positionals: args } = parsed;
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

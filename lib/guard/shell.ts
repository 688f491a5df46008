import { resolve } from 'node:path';
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from 'unbash';
import { unwrap } from './wrappers.ts';

/** One program that a command line would run, with the wrappers around it taken off. */
export interface Call {
  /** Without its folder. Empty for a bare redirection or `export`. */
  program: string;
  args: string[];
  /** What the command line sets for it. Null is unset. */
  env: Record<string, string | null>;
  cwd: string;
  /** The files that its redirections write. */
  writes: string[];
  /** What is fed to it, as far as that can be known. */
  input: string;
}

/** Stands for text that only running the command would reveal. */
export const UNKNOWN = '\uFFFD';

interface Scope {
  cwd: string;
  variables: Map<string, string>;
  env: Call['env'];
}

export interface Start {
  cwd: string;
  variables: Record<string, string | undefined>;
  /** The output of a command that only asks where things are. */
  outputOf(call: Call): string | undefined;
}

const DEEPEST = 12;
const MOST_CALLS = 20_000;

/** Everything that a shell would run for this text. Quoted words, comments and heredocs are data unless a shell gets them. */
export function readCalls(source: string, start: Start): Call[] {
  const calls: Call[] = [];
  let depth = 0;
  const copy = (scope: Scope): Scope => ({ ...scope, variables: new Map(scope.variables), env: { ...scope.env } });
  const nested = (read: () => string) => {
    const output = ++depth <= DEEPEST ? read() : UNKNOWN;
    depth--;
    return output;
  };
  const run = (text: string, scope: Scope) => nested(() => visit(parse(text), scope));

  /** Gives what the node prints, if that is plain to see. */
  function visit(node: SyntaxNode, scope: Scope, input = ''): string {
    if (calls.length > MOST_CALLS) return UNKNOWN;
    switch (node.type) {
      case 'Command':
        return command(node, scope, input);
      case 'Pipeline':
        return node.commands.reduce(
          (fed, each) => visit(each, node.commands.length > 1 ? copy(scope) : scope, fed),
          input,
        );
      case 'Subshell':
        return visit(node.body, copy(scope), input);
      case 'Word':
        return expand(node, scope);
      case 'For':
        for (const value of (node.wordlist?.flatMap((word) => fields(word, scope)) ?? [UNKNOWN]).slice(0, 30)) {
          scope.variables.set(node.name.value, value);
          visit(node.body, scope);
        }
        return UNKNOWN;
      case 'Redirected': {
        const { writes, fed = input } = redirect(node.redirects, scope);
        calls.push({ program: '', args: [], env: {}, cwd: scope.cwd, writes, input: '' });
        return visit(node.command, scope, fed);
      }
      default: {
        const outputs: string[] = [];
        forEachChild(node, (child) => void outputs.push(visit(child, scope, input)));
        return outputs.join('');
      }
    }
  }

  function command(node: Command, scope: Scope, piped: string): string {
    const assigned = node.prefix.flatMap((each) =>
      each.type === 'Assignment' ? [[each.name, visit(each.value, scope)] as const] : [],
    );
    const words = [node.name ?? [], node.args]
      .flat()
      .flatMap((each) => (each.type === 'Word' ? fields(each, scope) : `${each.name}=${visit(each.value, scope)}`));
    const { writes, fed = piped } = redirect(node.redirects, scope);
    const given = {
      program: words[0] ?? '',
      args: words.slice(1),
      env: { ...scope.env, ...Object.fromEntries(assigned) },
      cwd: scope.cwd,
      writes,
      input: fed,
    };
    if (words.length === 0)
      for (const [name, value] of assigned)
        assign(scope, name, value, name in scope.env || /^TURNKEEPER_ROLE$/.test(name));
    let output = UNKNOWN;
    for (const call of unwrap(words.length ? given : { ...given, env: scope.env })) {
      const { program, args } = call;
      const operands = args.filter((arg) => !/^[-+]./.test(arg));
      if (program === 'cd' || program === 'pushd')
        scope.cwd = resolve(scope.cwd, operands[0] ?? scope.variables.get('HOME') ?? UNKNOWN);
      if (/^(export|declare|typeset|local|readonly|unset)$/.test(program)) declare(scope, call);
      else calls.push(call);
      if (program === 'eval') run(args.join(' '), scope);
      if (/^((ba|da|k|z|a)?sh|source|\.)$/.test(program)) {
        const flag = args.findIndex((arg) => /^-\w*c\w*$/.test(arg));
        const script =
          flag >= 0
            ? args.slice(flag + 1).find((arg) => !/^[-+]/.test(arg))
            : operands.every((arg) => /^(-|\/dev\/stdin|pipefail)$/.test(arg)) || args.includes('-s')
              ? call.input
              : operands[0]?.includes('\n') && operands[0];
        if (script) run(script, { ...copy(scope), cwd: call.cwd, env: { ...call.env } });
      }
      if (program === 'echo' || program === 'printf')
        output = `${operands
          .filter((arg) => !/^%s(\\n|\n)?$/.test(arg))
          .join(' ')
          .replaceAll('\\n', '\n')}\n`;
      else if (program === 'pwd') output = scope.cwd;
      else
        output =
          (program === 'cat' || program === 'tee') && (program === 'tee' || operands.length === 0)
            ? call.input
            : (start.outputOf(call) ?? UNKNOWN);
    }
    return output;
  }

  function declare(scope: Scope, call: Call): void {
    const exports = call.program === 'export' || call.args.some((arg) => /^-\w*x/.test(arg));
    for (const [, name = '', value] of call.args.map((arg) => /^(\w+)(?:=(.*))?$/s.exec(arg) ?? [])) {
      if (name)
        assign(
          scope,
          name,
          call.program === 'unset' ? null : (value ?? scope.variables.get(name) ?? UNKNOWN),
          exports || call.program === 'unset',
        );
    }
  }

  /** An exported variable outlives the command line in a shell that stays open, so it counts as a call of its own. */
  function assign(scope: Scope, name: string, value: string | null, exported: boolean): void {
    scope.variables.set(name, value ?? '');
    if (!exported) return;
    scope.env[name] = value;
    calls.push({ program: '', args: [], env: { [name]: value }, cwd: scope.cwd, writes: [], input: '' });
  }

  function redirect(redirections: readonly Redirection[], scope: Scope): { writes: string[]; fed?: string } {
    const result: ReturnType<typeof redirect> = { writes: [] };
    for (const each of redirections) {
      if (each.type === 'HereDoc') result.fed = each.body.parts ? join(each.body.parts, scope) : each.body.text;
      else if (each.target) {
        const target = expand(each.target, scope);
        if (each.type === 'HereString') result.fed = target;
        else if (each.operator.includes('>') && !/^(\d+|-)$/.test(target)) result.writes.push(target);
      }
    }
    return result;
  }

  /** An unquoted expansion splits into words, and so does a brace list. */
  function fields(word: Word, scope: Scope): string[] {
    const text = expand(word, scope);
    const [, before, list, after] =
      (word.parts?.some(({ type }) => type === 'BraceExpansion') && /^(.*?)\{(.*)\}(.*)$/s.exec(text)) || [];
    if (list) return list.split(',').map((each) => `${before}${each}${after}`);
    return word.parts?.every(({ type }) => /^(Simple|Parameter|Command)Expansion$/.test(type))
      ? text.split(/\s+/).filter(Boolean)
      : [text];
  }

  function expand(word: Word, scope: Scope): string {
    const text = word.parts ? join(word.parts, scope) : word.value;
    return /^~(\/|$)/.test(word.text) ? (scope.variables.get('HOME') ?? UNKNOWN) + text.slice(1) : text;
  }

  function join(parts: readonly WordPart[], scope: Scope): string {
    const variable = (name: string) => (name === 'PWD' ? scope.cwd : (scope.variables.get(name) ?? UNKNOWN));
    const each = (part: WordPart): string => {
      if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') return join(part.parts, scope);
      if (part.type === 'SimpleExpansion') return variable(part.text.slice(1));
      if (part.type === 'ParameterExpansion' && !part.operation) return variable(part.parameter);
      if (part.type === 'BraceExpansion') return part.text;
      if ('value' in part) return part.value;
      const output = nested(() => visit(part, copy(scope)));
      return part.type === 'CommandExpansion'
        ? output.replace(/\n+$/, '')
        : part.type === 'ProcessSubstitution'
          ? output
          : UNKNOWN;
    };
    // Variables that double each other must not fill the memory.
    return parts
      .map(each)
      .join('')
      .slice(0, source.length + 4096);
  }

  const variables = new Map(
    Object.entries(start.variables).filter((pair): pair is [string, string] => pair[1] !== undefined),
  );
  run(source, { cwd: start.cwd, variables, env: {} });
  return calls;
}

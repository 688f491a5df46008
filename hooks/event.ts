import type { Role } from '../lib/base/caller.ts';
import type { Blocker } from '../lib/base/refusal.ts';
import type { Repo } from '../lib/git/repo.ts';

/** What every adapter says about an event, whatever its harness. */
export interface Origin {
  session: string;
  /** The agent's working directory. It may have wandered out of the repository. */
  cwd: string;
  /** A checkout of the repository that installed the hook, for when `cwd` is not in one. */
  project?: string;
  subagent: boolean;
  /** The harness says that nobody is attending. */
  unattended: boolean;
  /** The harness throws away context given at this moment, so nothing may be marked as told. */
  deaf?: boolean;
  /** For a harness that may fire one event through several files: the file that it came through, and the turn. */
  via?: { file: string; turn: string; pathOf(file: string): string };
}

export type Moment =
  | { kind: 'session-start' }
  /** `prompt` lets the hook recognise its own block reason, which some harnesses send back as a prompt. */
  | { kind: 'prompt'; prompt?: string }
  | {
      kind: 'pre-tool';
      /** A shell command. */
      command?: string;
      /** The files that a write, edit or patch tool will change. Relative ones start at `cwd`. */
      paths?: string[];
      /** The harness's shell runs no git hooks. */
      hooksOff?: boolean;
    }
  | {
      kind: 'stop';
      /** The final message: '' when it was empty, undefined when the harness does not give it. */
      reply: string | undefined;
      /** What else the human could read in this turn. It is called only when the reply alone is not enough. */
      earlier?: () => string;
    }
  /** A reply, from a harness that sends it ahead of the turn's end. */
  | { kind: 'reply'; text: string }
  /** The model has lost the digest, as by a compaction, and only the next prompt can bring it. */
  | { kind: 'compacting' }
  /** The agent called its harness's tool for asking the human, and waits. */
  | { kind: 'question'; text: string }
  /** That tool returned. */
  | { kind: 'question-answered' }
  | { kind: 'session-end' };

export type AgentEvent = Origin & Moment;

/** An empty verdict lets things go on, and adds no tokens. */
export interface Verdict {
  /** Keep the turn going, or deny the tool, and tell the model this. */
  block?: string;
  /** For the model, without blocking. */
  context?: string;
  /** For the human alone. */
  human?: string;
  /** A line for each open decision, for a harness that can pin text. Undefined means leave it as it is. */
  pinned?: string[];
  /** With `hooksOff`: the command should run with this folder as its git hooks. It holds ours alone. */
  gitHooks?: string;
}

/** What a hook gets: the event with its repository opened and its role settled. */
export type Hook<Kind extends Moment['kind']> = (
  repo: Repo,
  event: Origin & Extract<Moment, { kind: Kind }> & { role: Role },
) => Verdict | Promise<Verdict>;

/** A git hook refuses when it gives blockers. `notice` is printed either way. */
export type GitHook = (repo: Repo, call: { args: string[]; input: () => string }) => GitVerdict | Promise<GitVerdict>;

export interface GitVerdict {
  blockers?: Blocker[];
  notice?: string;
}

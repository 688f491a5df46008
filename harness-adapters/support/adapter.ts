import type { AgentEvent, Verdict } from '../../hooks/event.ts';
import type { Wiring } from '../../lib/install/record.ts';
import type { Payload } from './payload.ts';

/** What a hook line says about the moment. `tool-done` is wired for question tools alone. */
export type Firing =
  'session-start' | 'prompt' | 'pre-tool' | 'tool-done' | 'stop' | 'reply' | 'compacting' | 'session-end';

/** One harness. It translates and holds no policy. */
export interface Adapter {
  name: string;
  /** It is taken to be in use if this program is on PATH, or this folder is in the repository or the home folder. */
  program: string;
  folder: string;
  wiring(shared: boolean): Wiring;
  /** The step left before it will run our hooks in `root`, if there is one. */
  trust?(root: string, env: NodeJS.ProcessEnv): string | undefined;
  /** Absent for a harness that loads a plugin. */
  protocol?: Protocol;
}

/** JSON in on standard input, and an answer on standard output. */
export interface Protocol {
  /** For a harness that also runs others' hook files: whether this payload is its own. */
  recognises?(payload: Payload, env: NodeJS.ProcessEnv): boolean;
  /** Undefined for an event that is none of our business. */
  read(
    firing: Firing,
    payload: Payload,
    env: NodeJS.ProcessEnv,
  ): AgentEvent | undefined | Promise<AgentEvent | undefined>;
  write(verdict: Verdict, firing: Firing, payload: Payload): string;
  /** The name of its tool for asking the human. */
  questionTool?: string;
  /** Set where printing nothing is an error: a word that its payloads have, and what to print instead. */
  silence?: { sign: string; text: string };
}

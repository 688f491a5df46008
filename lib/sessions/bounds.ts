import type { Session } from './sessions.ts';

/** A reason to keep a turn going. */
export interface Cause {
  /** What it is counted under. */
  keys: string[];
  /** How often each of those may block in one session. */
  tries: number;
  text: string;
  onBlock?(): unknown;
}

const MOST_RUNNING = 3;

/** The causes that may still block, which are then counted. No harness is trusted to end a loop for us. */
export function spendBlock(session: Session, causes: Cause[]): Cause[] {
  const left = causes.filter(({ keys, tries }) => keys.every((key) => (session.blocks[key] ?? 0) < tries));
  if (left.length === 0 || session.running >= MOST_RUNNING) return [];
  session.running++;
  for (const key of left.flatMap(({ keys }) => keys)) session.blocks[key] = (session.blocks[key] ?? 0) + 1;
  return left;
}

import { messageOf, Refusal, type Unreadable } from '../base/refusal.ts';

/** Reads one source. If that fails, the source is added to `problems` and the caller goes on without it. */
export function readSource<T>(problems: Unreadable[], source: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    problems.push(asUnreadable(source, error));
    return undefined;
  }
}

export function asUnreadable(source: string, error: unknown): Unreadable {
  const named = error instanceof Refusal ? error.blockers[0] : undefined;
  return { source: String(named?.source ?? source), problem: String(named?.problem ?? messageOf(error)) };
}

export const EXIT = { done: 0, refused: 1, usage: 2, unknown: 3, noReceipt: 4, held: 5 } as const;

/** One thing that stands in the way. `next` is a command that works and that the guard allows. */
export interface Blocker {
  reason: string;
  message: string;
  next?: string;
  recorded?: unknown;
  found?: unknown;
  [detail: string]: unknown;
}

/** Thrown when the library declines to act. Any other error is a failure. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly blockers: Blocker[];
  readonly exitCode: number;

  constructor(blockers: Blocker | Blocker[], exitCode: number = EXIT.refused) {
    const all = [blockers].flat();
    super(all.map(describeBlocker).join('\n'));
    this.blockers = all;
    this.exitCode = exitCode;
  }
}

export const describeBlocker = ({ message, next }: Blocker): string => (next ? `${message}\n  Next: ${next}` : message);

export const usageError = (message: string): Refusal => new Refusal({ reason: 'usage', message }, EXIT.usage);

export const isRefusal = (error: unknown, reason: string): error is Refusal =>
  error instanceof Refusal && error.blockers.some((blocker) => blocker.reason === reason);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** A source that could not be read. It is named, and whatever else could be read is still shown. */
export interface Unreadable {
  source: string;
  problem: string;
}

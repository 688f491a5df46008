const KB = 1024;

/** Sizes in bytes, past which input is refused. docs/formats.md lists them. */
export const LIMITS = {
  /** A decision, wait or answer. */
  record: 64 * KB,
  /** A ledger file, handoff note, report, brief or settings file. */
  document: 1024 * KB,
  /** A reply checked for a receipt. */
  reply: 1024 * KB,
  /** What a harness sends to a hook. */
  payload: 16 * KB * KB,
} as const;

import { checkoutOf } from '../attempts/attempts.ts';
import type { Item } from '../base/items.ts';
import type { Repo } from '../git/repo.ts';
import { isSandboxed, requireWritable } from '../git/writable.ts';
import { findRound, type Whose } from '../handoff/check.ts';
import { notePath } from '../handoff/note.ts';
import {
  checkedHandoff,
  checkedReason,
  type Handoff,
  type Sealed,
  sealHandoff,
  writeHandoff,
} from '../handoff/write.ts';
import { post } from '../outbox/outbox.ts';

export interface HandedOff {
  /** `reported` means that it waits in the outbox, and the next hook commits it. */
  status: 'written' | 'reported';
  item: string;
  path: string;
  commit?: string;
}

/** Commits a handoff note in the attempt's checkout. */
export function handOff(repo: Repo, item: Item, given: Partial<Handoff>, whose: Whose = {}): HandedOff {
  const handoff = checkedHandoff(given);
  const round = findRound(repo, item, whose);
  const result = { item: item.id, path: notePath(item) };
  if (round.attempt && isSandboxed(repo)) {
    post(repo, { kind: 'handoff', id: item.id, ...handoff });
    return { status: 'reported', ...result };
  }
  return {
    status: 'written',
    ...result,
    commit: writeHandoff((round.attempt && checkoutOf(repo, round.attempt)) ?? repo, round, handoff),
  };
}

/** Commits what is left in the attempt's checkout, with an emergency note if there is no valid one. */
export function seal(
  repo: Repo,
  item: Item,
  { reason = 'operator_request', ...whose }: Whose & { reason?: string } = {},
): Sealed & { status: 'sealed'; item: string } {
  const round = findRound(repo, item, whose);
  if (round.attempt) requireWritable(repo);
  return {
    status: 'sealed',
    item: item.id,
    ...sealHandoff((round.attempt && checkoutOf(repo, round.attempt)) ?? repo, round, checkedReason(reason)),
  };
}

import type { Repo } from '../git/repo.ts';
import { type Decision, type Ending, keyOf, refsOfKey, spareKey } from './records.ts';
import { ofKind, readBoard } from './store.ts';

/** One asking of a key. The key may later go to another question, and the question to its spare key. */
export type Opening = Pick<Decision, 'id' | 'uid'>;

export interface Ended {
  id: string;
  closed: Ending;
  /** A later answer from another clone, which does not stand. */
  overruled?: string;
}

export const keysOf = ({ id, uid }: Opening): string[] =>
  [id, spareKey(id, uid)].map((each) => keyOf('decision', each));

/** The decisions that are under these openings' keys now. */
export const decisionsOf = (repo: Repo, openings: Opening[]): Decision[] =>
  ofKind(readBoard(repo, openings.flatMap(keysOf).flatMap(refsOfKey)), 'decision');

/** How an opening ended, if it has. `decisions` are those under its keys. */
export function endOf({ id, uid }: Opening, decisions: Decision[]): Ended | undefined {
  const endingIn = ({ closed, earlier }: Decision) => [closed, ...earlier].find((ending) => ending?.uid === uid);
  const own = decisions.find((each) => each.uid === uid || endingIn(each));
  // An opening that is nowhere was merged into its twin.
  const decision = own ?? decisions.find((each) => each.id.toLowerCase() === id.toLowerCase());
  const closed = own ? endingIn(own) : decision?.closed;
  const overruled = own?.earlier.find((each) => each.uid === uid && each.answer !== closed?.answer)?.answer;
  return decision && closed && { id: decision.id, closed, overruled };
}

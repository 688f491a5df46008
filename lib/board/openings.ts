import { type Decision, type Ending, keyOf, spareKey } from './records.ts';

/** One asking of a key. The key may later go to another question, and the question to its spare key. */
export type Opening = Pick<Decision, 'id' | 'uid'>;

export const keysOf = ({ id, uid }: Opening): string[] =>
  [id, spareKey(id, uid)].map((each) => keyOf('decision', each));

/** How an opening ended, if it has. `decisions` are those under its keys. */
export function endOf({ id, uid }: Opening, decisions: Decision[]): { id: string; closed: Ending } | undefined {
  const endingIn = ({ closed, earlier }: Decision) => [closed, ...earlier].find((ending) => ending?.uid === uid);
  const own = decisions.find((each) => each.uid === uid || endingIn(each));
  // An opening that is nowhere was merged into its twin.
  const decision = own ?? decisions.find((each) => each.id.toLowerCase() === id.toLowerCase());
  const closed = own ? endingIn(own) : decision?.closed;
  return decision && closed && { id: decision.id, closed };
}

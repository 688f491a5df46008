import type { Briefing } from '../board/briefing.ts';
import { givesAdvice, recommendedOption } from './advice.ts';
import { CUE, find, has, type Match, type Reply, type Where } from './reply.ts';
import { exactTerms, keyTerms, partTerms, slack, termsOf } from './words.ts';

// A part counts as relayed when most of its terms stand close together in the reply. Each part uses up the terms
// that it matched, so one mention cannot serve for two parts.

/** The share of a part's terms that must be there. Stakes are reworded the most. */
const ENOUGH = { choice: 0.6, stakes: 0.5, option: 0.6, wait: 0.7 };

/** For each decision, the parts that the reply lacks. An empty list earns a receipt. `others` are open too. */
export function missingParts(reply: Reply, decisions: Briefing[], others: Briefing[] = []): string[][] {
  const choices = decisions.map((decision) => locateChoice(reply, decision));
  if (!choices.some(Boolean)) return decisions.map(() => ['the choice']);
  const found = [...choices, ...others.map((decision) => locateChoice(reply, decision))];

  // Where several decisions fit the same words, those words are about the one that fits best.
  const fit = ({ share, places }: Match) => share + places.length / 1000;
  const bestAt = new Map<number, number>();
  for (const match of found) {
    if (match) for (const at of match.places) bestAt.set(at, Math.max(bestAt.get(at) ?? 0, fit(match)));
  }
  const owns = (match: Match | undefined): match is Match =>
    !!match && match.places.filter((at) => bestAt.get(at) === fit(match)).length > match.places.length / 2;
  const anchors = found.filter(owns);
  return decisions.map((decision, index) => {
    const choice = choices[index];
    return owns(choice) ? lacking(reply, decision, choice, anchors) : ['the choice'];
  });
}

export function relaysWait(reply: Reply, awaited: string): boolean {
  const waiting = /^(wait|await|pend|block|expect|hold|until|onc|wart|attend|esper|жд|ожид|.?[等待]|대기|기다|รอ)/;
  const terms = partTerms(awaited);
  if (!has(reply, terms, undefined, ENOUGH.wait) || !has(reply, exactTerms(awaited))) return false;
  return find(reply, terms).share >= ENOUGH.wait && [...reply.places.keys()].some((term) => waiting.test(term));
}

function locateChoice(reply: Reply, { choice }: Briefing): Match | undefined {
  const terms = partTerms(choice);
  const match = has(reply, terms, undefined, ENOUGH.choice) ? find(reply, terms) : undefined;
  return match && match.share >= ENOUGH.choice ? match : undefined;
}

function lacking(reply: Reply, decision: Briefing, choice: Match, anchors: Match[]): string[] {
  const { whyNow, costOfWaiting, options, recommend } = decision;
  const [start = 0, end = 0] = [choice.places[0], choice.places.at(-1)];
  const before = Math.max(-1, ...anchors.map(({ places }) => places.at(-1) ?? 0).filter((at) => at < start));
  const after = Math.min(reply.terms.length, ...anchors.map(({ places }) => places[0] ?? 0).filter((at) => at > end));
  const used = new Set(choice.places);
  const near: Where = (at) => at > before && at < after;
  const free: Where = (at) => near(at) && !used.has(at);
  // What follows another decision's choice is that decision's.
  const own: Where = (at) => free(at) && (before < 0 || at > start);
  const take = (text: string, enough: number, where: Where, terms = partTerms(text)): number[] | undefined => {
    const { share, places } = find(reply, terms, where);
    if (share < enough || !has(reply, exactTerms(text), near)) return undefined;
    for (const at of places) used.add(at);
    return places;
  };

  const missing: string[] = [];
  if (!has(reply, subjectTerms(decision), near) || isSwapped(reply, decision.choice, choice))
    missing.push('the choice');
  if (whyNow && !take(whyNow, ENOUGH.stakes, free)) missing.push('why it matters now');
  if (costOfWaiting && !take(costOfWaiting, ENOUGH.stakes, free)) missing.push('the cost of waiting');

  const taken = new Set(used);
  const places = options.map((): number[] => []);
  const inRow: Where = (at) => own(at) && !!reply.spots[at]?.listed;
  // The longest first, since a short option may be contained in a long one.
  for (const [index, option] of [...options.entries()].sort(([, a], [, b]) => b.length - a.length)) {
    const keys = keyTerms(option, options);
    // With no word of its own, only the whole of it tells it from the others.
    const enough = keys.length ? ENOUGH.option * slack(option) : 1;
    const within = (anywhere: Where, terms = partTerms(option)) => {
      const where: Where = terms.join() === NOT ? (at) => anywhere(at) && standsAlone(reply, at) : anywhere;
      const fits =
        has(reply, keys, where, enough) && keepsNumbers(reply, keys, where) && !isNegated(reply, terms, where);
      return fits ? take(option, enough, where, terms) : undefined;
    };
    // "30, 90 or 180 days" says once what all the options share.
    const apart = partTerms(option).filter((term) => !options.every((each) => partTerms(each).includes(term)));
    places[index] = within(inRow) ?? within(own) ?? (apart.length ? within(own, apart) : undefined) ?? [];
  }
  missing.push(...absentOptions(reply, decision, places, start).map((index) => `option ${index + 1}`));
  const beside: Where = (at) => near(at) && !taken.has(at) && (before < 0 || at > start);
  return recommend && !givesAdvice(reply, recommend, { options, places }, beside)
    ? [...missing, 'the recommendation']
    : missing;
}

const NOT = 'not';

/** The "no" in "no tests failed" is not the option No. */
const standsAlone = ({ terms, spots }: Reply, at: number): boolean =>
  !!spots[at]?.listed || spots[at + 1]?.clause !== spots[at]?.clause || termsOf(terms[at + 1] ?? '').length === 0;

/** "Postgres without replicas" has every term of "Postgres with replicas". */
function isNegated(reply: Reply, terms: string[], where: Where): boolean {
  if (terms.includes(NOT) || !reply.places.has(NOT)) return false;
  const { places } = find(reply, terms, where);
  const isBetween = (at: number) => places.includes(at - 1) && places.includes(at + 1);
  return !!reply.places
    .get(NOT)
    ?.some((at) => isBetween(at) && reply.spots[at - 1]?.clause === reply.spots[at + 1]?.clause);
}

/** An option's own numbers must stand in a sentence with its own words, or they may have gone to another option. */
function keepsNumbers({ places, spots }: Reply, keys: string[], where: Where): boolean {
  const sentencesOf = (term: string) => (places.get(term) ?? []).filter(where).map((at) => spots[at]?.sentence);
  const isNumber = (term: string) => /^\d/.test(term);
  const worded = new Set(keys.filter((term) => !isNumber(term)).flatMap(sentencesOf));
  return !worded.size || keys.filter(isNumber).every((term) => sentencesOf(term).some((each) => worded.has(each)));
}

function absentOptions(
  reply: Reply,
  { title, choice, options, recommend = '' }: Briefing,
  places: number[][],
  asking: number,
): number[] {
  const advised = recommendedOption(recommend, options);
  const others = places.filter((_, index) => index !== advised);
  const isRow = (found: number[]) => found.some((at) => reply.spots[at]?.listed);
  // "Postgres or SQLite?" gives both options, unless the reply goes on to list only some of them.
  const asked = partTerms(`${choice} ${title}`);
  if (
    others.flat().length === 0 &&
    !places.some(isRow) &&
    options.flatMap(partTerms).every((term) => asked.includes(term))
  )
    return [];
  // A list lacks an option that is named only in a heading above it, or in the recommendation under it.

  const isLeftOut = (index: number, [at = 0]: number[]) => {
    const rest = places.filter((_, other) => other !== index);
    if (!rest.every(isRow)) return false;
    const inAdvice = !!reply.places.get(CUE)?.some((cue) => reply.spots[cue]?.sentence === reply.spots[at]?.sentence);
    return at > Math.max(...rest.flat()) ? index === advised || inAdvice : at < asking && !inAdvice;
  };
  return places.flatMap((found, index) =>
    found.length === 0 || (!isRow(found) && isLeftOut(index, found)) ? index : [],
  );
}

/** A similar decision differs in just the words that say what it is about. Those recur, or are names. */
function subjectTerms({ title, choice }: Briefing): string[] {
  const inTitle = new Set(title === choice ? [] : termsOf(title));
  return [...exactTerms(choice), ...termsOf(choice).filter((term) => inTitle.has(term) && /^[a-z]/.test(term))];
}

/** Whether the choice is copied word for word but for one, which is then a change of meaning and not of style. */
function isSwapped(reply: Reply, text: string, { places: [first = 0] }: Match): boolean {
  const words = termsOf(text, { keepFiller: true });
  const content = new Set(termsOf(text));
  for (let start = Math.max(0, first - words.length); start <= first && words.length > 3; start++) {
    const [differing = '', ...more] = words.filter((word, at) => reply.terms[start + at] !== word);
    if (more.length === 0 && content.has(differing)) return !reply.places.has(differing);
  }
  return false;
}

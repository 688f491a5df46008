import type { Briefing } from '../board/briefing.ts';
import { exactTerms, termsOf, visibleText } from './words.ts';

// A part counts as relayed when most of its terms stand close together in the reply. Each part uses up the terms
// that it matched, so one mention of an option cannot also serve as the recommendation.

/** The share of a part's terms that must be there. Stakes are reworded the most. */
const ENOUGH = { choice: 0.6, stakes: 0.5, option: 0.6, recommend: 0.6, wait: 0.7 };

const ADVICE =
  /recomm[ae]nd|suggest|advi[sc]e|prefer|propos|\blean|\bvote|\bmy (?:pick|choice|call|take)|\bi(?:['’]d| would)\b|\bgo (?:with|for)\b|[⭐★✅]|empf[eo]h?l|recomi?end|conseil|рекоменд|推[荐薦奨]|建[议議]|[おオ][すス勧][すス]?[めメ]|추천|권장|แนะนำ/gi;
/** Stands in the reply's terms for any of those words. */
const CUE = 'zzcuez';

export interface Reply {
  terms: string[];
  /** Where each term occurs. */
  places: Map<string, number[]>;
}

interface Match {
  share: number;
  places: number[];
}

export function readReply(text: string): Reply {
  const terms = termsOf(visibleText(text).replace(ADVICE, ` ${CUE} $&`), { keepFiller: true });
  const places = new Map<string, number[]>();
  for (const [at, term] of terms.entries()) if (!places.get(term)?.push(at)) places.set(term, [at]);
  return { terms, places };
}

/** For each decision, the parts that the reply lacks. An empty list earns a receipt. `others` are open too. */
export function missingParts(reply: Reply, decisions: Briefing[], others: Briefing[] = []): string[][] {
  const choices = decisions.map((decision) => locateChoice(reply, decision));
  if (!choices.some(Boolean)) return decisions.map(() => ['the choice']);
  const all = [...decisions, ...others];
  const found = [...choices, ...others.map((decision) => locateChoice(reply, decision))];
  // Where several decisions fit the same words, those words are about the one that fits best.
  const bestAt = new Map<number, number>();
  const fit = (index: number) => {
    const { share = 0, places = [] } = found[index] ?? {};
    return share + places.length / 1000;
  };
  for (const [index, match] of found.entries()) {
    for (const at of match?.places ?? []) bestAt.set(at, Math.max(bestAt.get(at) ?? 0, fit(index)));
  }
  const owns = (index: number) => {
    const places = found[index]?.places ?? [];
    return places.filter((at) => bestAt.get(at) === fit(index)).length > places.length / 2;
  };
  const anchors = all.flatMap((_, index) => (owns(index) ? [found[index] as Match] : []));
  return decisions.map((decision, index) =>
    owns(index) ? lacking(reply, decision, choices[index] as Match, anchors) : ['the choice'],
  );
}

export function relaysWait(reply: Reply, awaited: string): boolean {
  const waiting = /^(wait|await|pend|block|expect|hold|until|onc|wart|attend|esper|жд|ожид|.?[等待]|대기|기다|รอ)/;
  const says = [...reply.places.keys()].some((term) => waiting.test(term));
  return says && find(reply, partTerms(awaited)).share >= ENOUGH.wait && has(reply, exactTerms(awaited));
}

function locateChoice(reply: Reply, { choice }: Briefing): Match | undefined {
  const terms = partTerms(choice);
  if (terms.filter((term) => reply.places.has(term)).length < terms.length * ENOUGH.choice) return undefined;
  const match = find(reply, terms);
  return match.share >= ENOUGH.choice ? match : undefined;
}

function lacking(reply: Reply, decision: Briefing, choice: Match, anchors: Match[]): string[] {
  const { title, whyNow, costOfWaiting, options, recommend } = decision;
  const [start = 0, end = 0] = [choice.places[0], choice.places.at(-1)];
  const before = Math.max(-1, ...anchors.map(({ places }) => places.at(-1) ?? 0).filter((at) => at < start));
  const after = Math.min(reply.terms.length, ...anchors.map(({ places }) => places[0] ?? 0).filter((at) => at > end));
  const used = new Set(choice.places);
  const near = (at: number) => at > before && at < after;
  const free = (at: number) => near(at) && !used.has(at);
  // What follows another decision's choice is that decision's.
  const own = (at: number) => free(at) && (before < 0 || at > start);
  const take = (text: string, enough: number, where: typeof free) => {
    const match = find(reply, partTerms(text), where);
    const taken = match.share >= enough && has(reply, exactTerms(text), near);
    if (taken) for (const at of match.places) used.add(at);
    return taken;
  };

  const missing: string[] = [];
  if (!has(reply, subjectTerms(decision), near) || isSwapped(reply, decision.choice, choice))
    missing.push('the choice');
  if (whyNow && !take(whyNow, ENOUGH.stakes, free)) missing.push('why it matters now');
  if (costOfWaiting && !take(costOfWaiting, ENOUGH.stakes, free)) missing.push('the cost of waiting');
  const cues = (reply.places.get(CUE) ?? []).filter(own);
  const advice = recommend ? findAdvice(reply, { options, recommend }, cues, own) : undefined;
  for (const at of advice?.places ?? []) used.add(at);
  // The longest first, since a short option may be contained in a long one.
  const listed = new Set(
    options
      .toSorted((a, b) => b.length - a.length)
      .filter((option) => has(reply, keyTerms(option, options), own, 0.6) && take(option, ENOUGH.option, own)),
  );
  // "Postgres or SQLite?" gives both options, unless the reply goes on to list only some of them.
  const inChoice = options.every((option) =>
    partTerms(option).every((term) => partTerms(`${decision.choice} ${title}`).includes(term)),
  );
  const marked = (option: string) => option === advice?.option && listed.size === options.length - 1;
  if (!inChoice || listed.size > 0) {
    missing.push(
      ...options.flatMap((option, index) =>
        listed.has(option) || (marked(option) && advice?.inList) ? [] : `option ${index + 1}`,
      ),
    );
  }
  return recommend && !advice ? [...missing, 'the recommendation'] : missing;
}

/** Where the reply gives the recommendation: in its own words, or by pointing at the same option. */
function findAdvice(
  reply: Reply,
  { options, recommend }: { options: string[]; recommend: string },
  cues: number[],
  where: (at: number) => boolean,
) {
  const terms = partTerms(recommend);
  const named = (text: string[]) => options.map((option) => share(keyTerms(option, options), text));
  const number = Number(
    /^(?:option )?(\d+)\b(?:$|[.,:;)]| because| since)|^option (\d+)/i.exec(recommend)?.slice(1).find(Boolean),
  );
  const scores = named(terms.slice(0, 8));
  const index = number ? number - 1 : Math.max(...scores) >= 0.3 ? scores.indexOf(Math.max(...scores)) : -1;
  const option = options[index];
  let contradicted = false;
  for (const cue of cues) {
    const next = reply.terms.slice(cue + 1, cue + 9 + (option ? partTerms(option).length : 0));
    const whole = find(reply, terms, (at) => where(at) && at > cue && at <= cue + 2 * terms.length + 10);
    const first = firstOption(next, options);
    const denied = /^(not|against)$/.test(reply.terms[cue - 1] ?? '') || next.slice(0, 2).includes('against');
    if (!denied && whole.share === 1 && (first === index || !option || first < 0))
      return { places: whole.places, option };
    if (option && first === index && !denied) {
      const pointed = find(reply, partTerms(option), (at) => where(at) && at > cue && at <= cue + next.length);
      return {
        places: whole.share >= ENOUGH.recommend ? whole.places : pointed.places,
        option,
        inList: pointed.share === 1 && terms.length > partTerms(option).length,
      };
    }
    if (!denied && whole.share >= ENOUGH.recommend && (!option || first < 0)) return { places: whole.places, option };
    // "1. Postgres (recommended)" puts the cue last.
    const marks =
      option &&
      find(reply, partTerms(option), (at) => where(at) && at < cue && at >= cue - partTerms(option).length * 2 - 2);
    if (
      marks &&
      marks.share >= ENOUGH.option &&
      (marks.places.at(-1) ?? 0) >= cue - 3 &&
      /^(recommend|prefer|suggest)/.test(reply.terms[cue + 1] ?? '') &&
      !denied &&
      reply.terms[cue - 1] !== 'i'
    ) {
      if (!firstIsClose(next, options, index)) return { places: [], option };
    }
    contradicted ||= !!option && first >= 0 && (first !== index) !== denied;
  }
  if (contradicted) return undefined;
  // With the label dropped, the recommendation has to be more than the one mention that lists the option.
  const last = find(reply, terms, where, true);
  return last.share >= Math.max(ENOUGH.recommend, 0.75) ? { places: last.places, option } : undefined;
}

/** Whether another option is named at once after a cue, with no list number in between. */
const firstIsClose = (next: string[], options: string[], index: number): boolean =>
  !/^\d$/.test(next[1] ?? '') && ![-1, index].includes(firstOption(next.slice(0, 5), options));

/** The option that these terms name first, by its words or its number. */
function firstOption(terms: string[], options: string[]): number {
  const keys = options.map((option) => keyTerms(option, options));
  for (const [at, term] of terms.entries()) {
    const ordinal = ['first', 'second', 'third', 'fourth'].indexOf(term);
    if (ordinal >= 0 && terms[at - 1] === 'the' && options[ordinal]) return ordinal;
    const label = terms[at - 1] === OPTION ? (/^[a-f]$/.test(term) ? term.charCodeAt(0) - 96 : Number(term)) : 0;
    if (label && options[label - 1]) return label - 1;
    const index = keys.findIndex((key) => key.includes(term));
    if (index >= 0) return index;
  }
  return -1;
}

const OPTION = 'opt';

/** A similar decision differs in just the words that say what it is about. Those recur, or are names. */
function subjectTerms({ title, choice }: Briefing): string[] {
  const inTitle = new Set(termsOf(title));
  return [
    ...exactTerms(choice),
    ...(title === choice ? [] : termsOf(choice).filter((term) => inTitle.has(term) && /^[a-z]/.test(term))),
  ];
}

/** Whether the choice is copied word for word but for one, which is then a change of meaning and not of style. */
function isSwapped(reply: Reply, text: string, { places: [first = 0] }: Match): boolean {
  const words = termsOf(text, { keepFiller: true });
  const content = new Set(termsOf(text));
  for (let start = Math.max(0, first - words.length); start <= first && words.length > 3; start++) {
    const differing = words.filter((word, at) => reply.terms[start + at] !== word);
    if (differing.length === 1 && content.has(differing[0] as string)) return !reply.places.has(differing[0] as string);
  }
  return false;
}

/** The terms that tell an option from the others. */
function keyTerms(option: string, options: string[]): string[] {
  const elsewhere = new Set(options.filter((each) => each !== option).flatMap(partTerms));
  return partTerms(option).filter((term) => !elsewhere.has(term));
}

/** A part made of nothing but small words, such as "Do it", is matched on those. */
function partTerms(text: string): string[] {
  const terms = termsOf(text);
  return [...new Set(terms.length ? terms : termsOf(text, { keepFiller: true }))];
}

const share = (terms: string[], among: string[]): number =>
  terms.filter((term) => among.includes(term)).length / (terms.length || 1);

const has = ({ places }: Reply, terms: string[], where = (_: number) => true, enough = 1): boolean =>
  terms.filter((term) => places.get(term)?.some(where)).length >= terms.length * enough;

/** The tightest stretch of the reply that holds the most of these terms. Ties go to the first, or to the `last`. */
function find(reply: Reply, terms: string[], where = (_: number) => true, last = false): Match {
  const hits = terms.flatMap((term) => reply.places.get(term)?.filter(where) ?? []).sort((a, b) => a - b);
  const reach = 3 * terms.length + 8;
  const counts = new Map<string, number>();
  const termAt = (index: number) => reply.terms[hits[index] as number] as string;
  let best = { size: 0, span: 0, from: 0, to: 0 };
  for (let from = 0, to = 0; to < hits.length; to++) {
    counts.set(termAt(to), (counts.get(termAt(to)) ?? 0) + 1);
    const span = () => (hits[to] as number) - (hits[from] as number);
    for (; span() > reach || (counts.get(termAt(from)) as number) > 1; from++) {
      const left = (counts.get(termAt(from)) as number) - 1;
      if (left) counts.set(termAt(from), left);
      else counts.delete(termAt(from));
    }
    const tighter = last ? span() <= best.span : span() < best.span;
    if (counts.size > best.size || (counts.size === best.size && tighter))
      best = { size: counts.size, span: span(), from, to: to + 1 };
  }
  const places = [...new Map(hits.slice(best.from, best.to).map((at) => [reply.terms[at], at])).values()].sort(
    (a, b) => a - b,
  );
  return { share: terms.length ? best.size / terms.length : 1, places };
}

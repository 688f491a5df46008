import { CUE, find, has, type Reply, type Where } from './reply.ts';
import { isWholeWord, keyTerms, partTerms, termsOf } from './words.ts';

export interface Listing {
  options: string[];
  /** Where the reply gives each option. Empty for one that it leaves out. */
  places: number[][];
}

const ORDINALS = [
  'first former erst primer 一つ 1つ 第一 案一 前者',
  'second latter middle zweit segund 二つ 第二 案二 后者 後者',
  'third dritt tercer 三つ 第三 案三',
  'fourth viert cuart 四つ 第四 案四',
];
const LABELS = /^(opt|number|no|alternativ|plan|方案|案|选项)$/;

/** The option that a recommendation is for, or -1 if it names none. */
export function recommendedOption(recommend: string, options: string[]): number {
  const [, bare, labelled] = /^(\d+)\b(?:$|[.,:;)]| because| since)|^option (\d+)/i.exec(recommend) ?? [];
  const opening = partTerms(openingOf(recommend));
  // An option may have no word of its own, as when it is part of a longer one.
  const whole = options.filter((option) => partTerms(option).every((term) => opening.includes(term)));
  if (whole.length === 1) return options.indexOf(whole[0] as string);
  const scores = options.map((option) => {
    const keys = keyTerms(option, options);
    const share = keys.filter((term) => opening.includes(term)).length / (keys.length || 1);
    return share + Number(keys.includes(opening.find(isWholeWord) ?? ''));
  });
  const best = Math.max(...scores);
  if (best >= 0.3) return scores.indexOf(best);
  return options[Number(bare ?? labelled) - 1] ? Number(bare ?? labelled) - 1 : -1;
}

/** Whether the reply gives the recommendation: by pointing at the same option, or in its words. */
export function givesAdvice(reply: Reply, recommend: string, listing: Listing, where: Where): boolean {
  const index = recommendedOption(recommend, listing.options);
  const terms = partTerms(recommend);
  const cues = (reply.places.get(CUE) ?? []).filter(where).slice(0, 200);
  const advised = listing.options[index];
  if (advised === undefined) return find(reply, terms, where).share >= (cues.length ? 0.6 : 0.75);

  // The reason alone is no advice. The words that say which option it is for must be there too.
  const opening = partTerms(openingOf(recommend));
  const which = keyTerms(advised, listing.options).filter((term) => opening.includes(term));
  const quotes = (enough: number, within: Where) =>
    find(reply, terms, within).share >= enough && has(reply, which, within, 0.5);
  const follows = (cue: number) => quotes(0.6, (at) => where(at) && at > cue && at <= cue + 2 * terms.length + 10);

  const nameAt = namer(reply, listing, index, terms);
  const isNegative = partTerms(`${openingOf(recommend)} ${advised}`).includes('not');
  const pointers = cues.map((cue) => ({
    cue,
    option: pointedAt(reply, cue, nameAt),
    denied: isDenied(reply, cue, nameAt, isNegative),
  }));
  const against = pointers.filter(({ option, denied }) => option >= 0 && (option === index) === denied);
  const isFirm = ({ cue }: { cue: number }) => /^(recom|suggest|advi|my)/.test(reply.terms[cue + 1] ?? '');
  if (against.some(isFirm)) return false;
  if (pointers.some(({ cue, option, denied }) => !denied && (option === index || (option < 0 && follows(cue)))))
    return true;

  // With the label dropped, it has to be more than the one mention that lists the option.
  const listed = new Set(listing.places.flat());
  // A bare repeat of the option could as well be a heading, unless it follows the options.
  const isBare = terms.every((term) => partTerms(advised).includes(term));
  const from = isBare ? Math.max(...listed) : 0;
  return against.length === 0 && quotes(0.75, (at) => at >= from && where(at) && !listed.has(at));
}

/** What is recommended comes ahead of the reason. */
const openingOf = (recommend: string): string => recommend.split(/[,;。，]|\.\s| because | since /)[0] ?? '';

type Namer = (at: number) => number;

/** A "not" between the cue and the option denies it, unless the advice `isNegative` as it was recorded. */
function isDenied({ terms, spots }: Reply, cue: number, nameAt: Namer, isNegative: boolean): boolean {
  const inClause = (at: number) => spots[at]?.clause === spots[cue]?.clause;
  const before = [cue - 2, cue - 1].some((at) => inClause(at) && terms[at] === 'not');
  const after = terms.slice(cue + 2, cue + 4);
  const next = [2, 3, 4]
    .map((step) => cue + step)
    .find((at) => inClause(at) && (terms[at] === 'not' || nameAt(at) >= 0));
  return before || after.includes('against') || after.includes('avoid') || (!isNegative && terms[next ?? -1] === 'not');
}

/** The option that a cue is about: the one that follows in its clause, the one that it marks, or the next one named. */
function pointedAt(reply: Reply, cue: number, nameAt: Namer): number {
  const { clause = 0, sentence = 0 } = reply.spots[cue] ?? {};
  const named = (step: number, reach: number, within: (spot: Reply['spots'][number]) => boolean) => {
    const found: number[] = [];
    for (let at = cue + step; Math.abs(at - cue) <= reach; at += step) {
      const spot = reply.spots[at];
      if (!spot || !within(spot)) break;
      const option = nameAt(at);
      if (option >= 0) found.push(option);
      // "Postgres or SQLite" points at neither.
      if (step > 0 && found.length === 1 && reply.terms[at] === 'or' && ![-1, found[0]].includes(nameAt(at + 1)))
        return -1;
    }
    return found[0];
  };
  const standsAlone = reply.spots[cue + 4]?.sentence !== sentence;
  return (
    named(1, 10, (spot) => spot.clause === clause) ??
    named(-1, 10, (spot) => spot.sentence === sentence) ??
    named(1, 12, (spot) => spot.sentence <= sentence + Number(standsAlone)) ??
    -1
  );
}

/** Tells which option a place names: by a word that only it has, or by its position in the reply's own order. */
function namer({ terms, spots }: Reply, { options, places }: Listing, advised: number, advice: string[]): Namer {
  const keys = options.map((option, index) => {
    const all = keyTerms(option, options);
    // The reason may share a stray word with a long option that it is not about.
    const others = all.filter((term) => !advice.includes(term));
    return index !== advised && others.length >= 0.7 * all.length ? others : all;
  });
  const order = [...options.keys()].sort((a, b) => (places[a]?.[0] ?? 0) - (places[b]?.[0] ?? 0));
  const ordinals = ORDINALS.map((words) => termsOf(words));
  return (at) => {
    const term = terms[at] ?? '';
    const byWord = keys.findIndex((key) => key.includes(term));
    if (byWord >= 0) return byWord;
    if (term === 'last') return order.at(-1) ?? -1;
    const endsClause = spots[at + 1]?.clause !== spots[at]?.clause || /^(becaus|sinc|as)$/.test(terms[at + 1] ?? '');
    const isLabel =
      LABELS.test(terms[at - 1] ?? '') || (endsClause && terms.slice(Math.max(0, at - 4), at).includes(CUE));
    const label = /^[a-f]$/.test(term) ? term.charCodeAt(0) - 96 : Number(term);
    return order[isLabel && label ? label - 1 : ordinals.findIndex((words) => words.includes(term))] ?? -1;
  };
}

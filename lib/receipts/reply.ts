import { termsOf, visibleText } from './words.ts';

/** A reply as a row of terms, which is all that a receipt is judged on. */
export interface Reply {
  terms: string[];
  /** Where each term occurs. */
  places: Map<string, number[]>;
  /** For each place: the number of its clause and sentence, and whether it stands in a list or table. */
  spots: { clause: number; sentence: number; listed: boolean }[];
}

export interface Match {
  /** How many of the wanted terms were found, from 0 to 1. */
  share: number;
  places: number[];
}

export type Where = (at: number) => boolean;

const ADVICE =
  /recomm[ae]nd|sugg?e[rs]|advi[sc]e|prefer|propos|\blean|\bvote|\bfavou?r|\bmy (?:pick|choice|call|take)|\bi(?:['’]d| would)\b(?! (?:like|love|need|want|appreciate|be)\b)|\bgo (?:with|for)\b|[⭐★✅✓✔←]|empf[eo]h?l|\brate zu|recomi?end|conse[ij]|рекоменд|推[荐薦奨]|建[议議]|[倾傾]向|[おオ][すス勧][すス]?[めメ]|추천|권장|แนะนำ/gi;
/** Stands among the terms before any of those words. */
export const CUE = 'zzcuez';

/** The heading of a column points at no option. */
const COLUMN = /\|[ *]{0,9}recommend\w{0,9}[?* ]{0,9}(?=\|.{0,300}\n[ |:-]{3,300}\n)/gi;
const ROW = /^[ \t>]*(?:[-*+•|]|\**\(?\w[.)]\**)\s(?![\W\d]*zzcuez \S+?[\s*]*[:：|])/;
/** A row's own number is not the number in some option. */
const NUMBERING = /^[ \t>]*\**\(?\d[.)]\**\s/;
// A line break alone ends nothing, since the text may have been wrapped.
const BLOCK = /\n(?=[ \t>]*(?:\n|[-*+•|#]|\(?\w[.)]\s|(?:I |My )? ?zzcuez))/;
const SENTENCE = /(?<=(?<!^\W{0,9}\w)[.?!][*_]{0,2}\s|[。？！])/;
const CLAUSE = /[;|、，；）]|,(?!\d)|(?<!\(\w)\)|\s[—–-]\s/;

export function readReply(text: string): Reply {
  const reply: Reply = { terms: [], places: new Map(), spots: [] };
  let [sentence, clause] = [0, 0];
  for (const block of visibleText(text).replace(COLUMN, '|').replace(ADVICE, ` ${CUE} $&`).split(BLOCK)) {
    const listed = ROW.test(block);
    for (const words of block
      .replace(NUMBERING, '')
      .split(SENTENCE)
      .filter((each) => each.trim())) {
      sentence++;
      for (const part of words.split(CLAUSE)) {
        const spot = { sentence, clause: ++clause, listed };
        for (const term of termsOf(part, { keepFiller: true })) {
          if (!reply.places.get(term)?.push(reply.terms.length)) reply.places.set(term, [reply.terms.length]);
          reply.terms.push(term);
          reply.spots.push(spot);
        }
      }
    }
  }
  return reply;
}

/** Whether `enough` of the terms occur, however far apart. */
export const has = ({ places }: Reply, terms: string[], where: Where = () => true, enough = 1): boolean =>
  terms.filter((term) => places.get(term)?.some(where)).length >= terms.length * enough;

/** The tightest stretch of the reply that holds the most of these terms. Ties go to the first. */
export function find(reply: Reply, terms: string[], where: Where = () => true): Match {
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
    if (counts.size > best.size || (counts.size === best.size && span() < best.span))
      best = { size: counts.size, span: span(), from, to: to + 1 };
  }
  const once = new Map(hits.slice(best.from, best.to).map((at) => [reply.terms[at], at]));
  return { share: terms.length ? best.size / terms.length : 1, places: [...once.values()].sort((a, b) => a - b) };
}

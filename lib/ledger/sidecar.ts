import type { Item } from '../base/items.ts';
import { normalise } from '../base/text.ts';
import { now } from '../base/time.ts';
import type { Briefing } from '../board/briefing.ts';
import { appendBlock } from '../documents/front-matter.ts';
import { asText, fromText } from '../documents/markdown.ts';

/** One entry of a question sidecar. */
export interface Question {
  id: string;
  briefing: Briefing;
  askedAt?: string;
  /** Set once it counts as answered. */
  answer?: string;
  /** Typed, but held back by `answered=false`. */
  draft?: string;
}

const IDENTITY = /^\s*<!--\s*[\w-]*sidecar:[^>]*\bitem=\S[^>]*-->/i;
const ENTRY = /^(?=##\s)/m;
const FIELDS = /^[ \t]*<!--\s*\w+ fields:(.*)-->[ \t]*$/im;
const MARKER = /^[ \t]*\*\*Your answer:?\*\*[ \t]*(?:\(write below this line\))?:?/im;

/** Throws, with the cause, for a file that is not a sidecar. */
export function parseSidecar(text: string): Question[] {
  const [head = '', ...entries] = normalise(text).split(ENTRY);
  if (!IDENTITY.test(head)) throw new Error('it does not open with a sidecar comment that names its item');
  return entries.map(parseEntry);
}

/** The sidecar with one more question. Asking again what is still pending adds nothing. */
export function withQuestion(text: string | undefined, item: Item, briefing: Briefing): string {
  const questions = text === undefined ? [] : parseSidecar(text);
  if (text && questions.some((each) => each.answer === undefined && each.briefing.choice === briefing.choice))
    return text;
  const number = Math.max(0, ...questions.map(({ id }) => Number(id.slice(1)) || 0)) + 1;
  const context = [
    `Title: ${briefing.title}`,
    `Why now: ${briefing.whyNow}`,
    `Cost of waiting: ${briefing.costOfWaiting}`,
    ...briefing.options.map((option, index) => `Option ${index + 1}: ${option}`),
  ];
  const entry = [
    `## Q${number}`,
    asText(`**${briefing.choice}**`),
    asText(context.map((line) => `> ${line}`).join('\n>\n')),
    asText(`_Suggested default: ${briefing.recommend}_`),
    `<!-- q${number} fields: id=q${number} kind=stuck asked=${now()} -->`,
    '**Your answer** (write below this line):',
  ];
  // The word is the one that other readers of this format look for.
  const identity = `<!-- dorfl-sidecar: item=${item.type}:${item.slug} type=${item.type} slug=${item.slug} allAnswered=false -->\n`;
  return appendBlock(text?.replace('allAnswered=true', 'allAnswered=false') ?? identity, entry.join('\n\n'));
}

/** The sidecar without these entries, or null when none is left. */
export function withoutQuestions(text: string, ids: string[]): string | null {
  const [head = '', ...entries] = text.split(ENTRY);
  const kept = entries.filter((entry) => !ids.includes(parseEntry(normalise(entry)).id));
  return kept.length ? head + kept.join('') : null;
}

/** Whether a human has written anything in it. */
export const isTouched = (question: Question): boolean => question.answer !== undefined || !!question.draft;

function parseEntry(entry: string): Question {
  const comment = FIELDS.exec(entry);
  const field = (name: string) => new RegExp(`\\b${name}=(\\S+)`, 'i').exec(comment?.[1] ?? '')?.[1];
  const id = field('id')?.toLowerCase();
  if (!comment || !id) {
    throw new Error(`the heading "${entry.split('\n', 1)[0]}" opens an entry that has no fields comment with an id`);
  }
  const marker = MARKER.exec(entry);
  // If the marker was typed over, whatever follows the fields comment is the answer.
  const end = marker ?? comment;
  const [above, typed] = [entry.slice(0, end.index), entry.slice(end.index + end[0].length).trim()];
  const override = field('answered')?.toLowerCase();
  const answered = override === 'true' || (override !== 'false' && typed !== '');
  const askedAt = Date.parse(field('asked') ?? '') ? field('asked') : undefined;
  return {
    id,
    briefing: parseBriefing(fromText(above)),
    askedAt,
    ...(answered ? { answer: typed } : { draft: typed || undefined }),
  };
}

function parseBriefing(text: string): Briefing {
  const choice = /^[ \t]*\*\*(.+)\*\*[ \t]*$/m.exec(text)?.[1] ?? text.split('\n', 1)[0]?.replace(/^#+\s*/, '') ?? '';
  const context = [...text.matchAll(/^[ \t]*> ?(.*)$/gm)].map(([, line = '']) => line.trim()).filter(Boolean);
  const labelled = (label: string) =>
    context.flatMap((line) => new RegExp(`^${label}: (.*)`, 'i').exec(line)?.[1] ?? []);
  const options = labelled('Option \\d+');
  return {
    title: (options.length && labelled('Title')[0]) || choice,
    choice,
    whyNow: (options.length && labelled('Why now')[0]) || context.join(' ') || undefined,
    costOfWaiting: options.length ? labelled('Cost of waiting')[0] : undefined,
    options,
    recommend: /^[ \t]*[_*]Suggested default: *(.+)[_*][ \t]*$/im.exec(text)?.[1],
  };
}

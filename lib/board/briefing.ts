import * as z from 'zod/mini';
import { fingerprint } from '../base/ids.ts';
import { LIMITS } from '../base/limits.ts';
import { usageError } from '../base/refusal.ts';
import { oneLine } from '../base/text.ts';

/** What the human needs in order to decide. A question that skipped `ask` has only the first two parts. */
export const briefingShape = () => ({
  title: z.string(),
  choice: z.string(),
  whyNow: z.optional(z.string()),
  costOfWaiting: z.optional(z.string()),
  options: z.array(z.string()),
  recommend: z.optional(z.string()),
});

export type Briefing = z.infer<z.ZodMiniObject<ReturnType<typeof briefingShape>>>;

/** Checks that every part is there, and puts each on one line. */
export function fullBriefing(given: Partial<Briefing>): Briefing {
  const part = (text: string | undefined) => oneLine(text ?? '');
  const briefing = {
    title: part(given.title),
    choice: part(given.choice),
    whyNow: part(given.whyNow),
    costOfWaiting: part(given.costOfWaiting),
    options: [...new Set((given.options ?? []).map(part).filter(Boolean))],
    recommend: part(given.recommend),
  };
  const missing = Object.entries({
    '--title': briefing.title,
    '--choice': briefing.choice,
    '--why-now': briefing.whyNow,
    '--cost-of-waiting': briefing.costOfWaiting,
    '--option (at least two different ones)': briefing.options[1],
    '--recommend': briefing.recommend,
  }).filter(([, text]) => !text);
  if (missing.length) throw usageError(`The briefing lacks ${missing.map(([flag]) => flag).join(', ')}.`);
  checkSize(JSON.stringify(briefing), 'The briefing');
  return briefing;
}

export function checkSize(text: string, what: string): void {
  if (Buffer.byteLength(text) > LIMITS.record) {
    throw usageError(`${what} is larger than the limit of ${LIMITS.record / 1024} KB.`);
  }
}

/** The same for two briefings that put the same decision to the human. */
export const substance = ({ choice, options, recommend }: Briefing): string =>
  fingerprint(JSON.stringify([choice, options, recommend]));

export const briefingOf = ({ title, choice, whyNow, costOfWaiting, options, recommend }: Briefing): Briefing => ({
  title,
  choice,
  whyNow,
  costOfWaiting,
  options,
  recommend,
});

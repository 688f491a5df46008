import * as z from 'zod/mini';
import { quietly } from '../base/files.ts';
import { clip, oneLine } from '../base/text.ts';

const verdictSchema = z.object({ verdict: z.string(), findings: z.optional(z.array(z.unknown())) });

export type Review =
  | { status: 'approved' | 'rejected'; findings: string[] }
  | { status: 'verdict-missing' | 'verdict-cut-off' | 'verdict-unparseable' };

/** Reads the last `{verdict, findings}` object in a reviewer's output. Nothing but a whole, plain approval approves. */
export function readVerdict(output: string): Review {
  const last = outermostObjects(output).findLast(
    ({ start, end }) => end > output.length || output.slice(start, end).includes('verdict'),
  );
  if (/\{\s*("\w*)?$/.test(output.slice(-100)) || (last && last.end > output.length))
    return { status: 'verdict-cut-off' };
  if (!last) return { status: 'verdict-missing' };
  const { data } = z.safeParse(
    verdictSchema,
    quietly(() => JSON.parse(output.slice(last.start, last.end))),
  );
  const verdict = data?.verdict.trim() ?? '';
  const findings = (data?.findings ?? []).map((each) =>
    clip(oneLine(typeof each === 'string' ? each : JSON.stringify(each)), 500),
  );
  if (/^(approved?|pass(ed)?)$/i.test(verdict)) return { status: 'approved', findings };
  if (/^(block|reject|fail|revise|(request|needs)[ _-]changes|changes[ _-]requested)/i.test(verdict))
    return { status: 'rejected', findings };
  return { status: 'verdict-unparseable' };
}

/** Where each object starts and ends. One that never closes ends past the text. Prose may have braces of its own. */
function outermostObjects(text: string): { start: number; end: number }[] {
  const objects: { start: number; end: number }[] = [];
  let [depth, start, quoted] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (quoted) {
      if (char === '\\') at++;
      else quoted = char !== '"';
    } else if (depth === 0) {
      if (char === '{' && /^\s*["']?(verdict|findings|\w+")/.test(text.slice(at + 1, at + 200)))
        [depth, start] = [1, at];
    } else if (char === '"') quoted = true;
    else if (char === '{') depth++;
    else if (char === '}' && --depth === 0) objects.push({ start, end: at + 1 });
  }
  return depth ? [...objects, { start, end: text.length + 1 }] : objects;
}

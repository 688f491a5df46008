import * as z from 'zod/mini';
import { quietly } from '../base/files.ts';
import { clip, oneLine } from '../base/text.ts';

const verdictSchema = z.object({ verdict: z.string(), findings: z.optional(z.array(z.unknown())) });

export type Review =
  | { status: 'approved' | 'rejected'; findings: string[] }
  | { status: 'verdict-missing' | 'verdict-cut-off' | 'verdict-unparseable' };

/** Reads the last `{verdict, findings}` object in a reviewer's output. Nothing but a whole, plain approval approves. */
export function readVerdict(output: string): Review {
  const last = [...output.matchAll(/["']?verdict["']?\s*:/g)].at(-1)?.index;
  const objects = outermostObjects(output).filter(({ start, end }) => last !== undefined && start < last && last < end);
  if (objects.length === 0)
    return {
      status:
        last === undefined || !output.includes('{')
          ? /\{\s*("\w*)?$/.test(output)
            ? 'verdict-cut-off'
            : 'verdict-missing'
          : 'verdict-unparseable',
    };
  for (const { start, end } of objects) {
    const { data } = z.safeParse(
      verdictSchema,
      quietly(() => JSON.parse(output.slice(start, end))),
    );
    if (!data) continue;
    const findings = (data.findings ?? []).map((each) =>
      clip(oneLine(typeof each === 'string' ? each : JSON.stringify(each)), 500),
    );
    if (/^(approved?|pass(ed)?)$/i.test(data.verdict.trim())) return { status: 'approved', findings };
    if (/^(block|reject|fail|revise|(request|needs)[ _-]changes|changes[ _-]requested)/i.test(data.verdict.trim()))
      return { status: 'rejected', findings };
  }
  return { status: objects.some(({ end }) => end > output.length) ? 'verdict-cut-off' : 'verdict-unparseable' };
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

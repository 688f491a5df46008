import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseItem } from '../../lib/base/items.ts';
import { oneLine } from '../../lib/base/text.ts';
import { gateField, parseDocument, setField, textField } from '../../lib/documents/front-matter.ts';
import { readCalls } from '../../lib/guard/shell.ts';
import { formatHeader, formatNote, parseHeader } from '../../lib/handoff/note.ts';
import { readFacts } from '../../lib/ledger/files.ts';
import { parseSidecar, withQuestion } from '../../lib/ledger/sidecar.ts';
import { missingParts } from '../../lib/receipts/relay.ts';
import { readReply } from '../../lib/receipts/reply.ts';
import { readVerdict } from '../../lib/runner/verdict.ts';
import { task } from '../support/fixtures.ts';

const PIECES = [
  ...[
    '\n',
    '\r\n',
    ' ',
    '\t',
    '\uFEFF',
    '---',
    '## ',
    '# ',
    '**',
    '_',
    '`',
    '```',
    '> ',
    '- ',
    '<!--',
    '-->',
    ':',
    '#',
  ],
  ...[
    '"',
    "'",
    '\\',
    '[',
    ']',
    '{',
    '}',
    '(',
    ')',
    '$',
    '$&',
    '|',
    '&&',
    ';',
    '<<',
    '=',
    ',',
    'é',
    '決定',
    '😀',
    'a',
    'word',
    '1',
  ],
  ...[
    'needsAnswers: ',
    'true',
    'Q1',
    'fields: id=q9',
    '**Your answer**',
    'Option 1: ',
    'last_work_commit: ',
    'git ',
    'sh -c ',
    'recommend',
  ],
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 30 }).map((pieces) => pieces.join(''));
const line = text.map(oneLine).filter(Boolean);
const holds = (...args) =>
  fc.assert(fc.property(...args), { seed: 7, numRuns: Number(process.env.FAULT_SEEDS ?? 2) * 750 });
const item = parseItem('a');

test('any ledger file gives facts or a problem, never an exception', () => {
  holds(text, fc.constantFrom('work/tasks/ready/a.md', 'work/questions/task-a.md'), (content, path) => {
    for (const each of [content, `---\n${content}\n---\n`]) expect(readFacts(path, each)).toBeTypeOf('object');
  });
});

test('any value that is set reads back, and leaves the gate and the body as they were', () => {
  holds(line, (value) => {
    const before = task('needsAnswers: true');
    const after = parseDocument(setField(before, 'reason', value));
    expect([textField(after, 'reason'), gateField(after, 'needsAnswers'), after.body]).toEqual([
      value,
      true,
      parseDocument(before).body,
    ]);
  });
});

test('any briefing reads back from a sidecar as one unanswered question', () => {
  const briefing = fc.record({
    title: line,
    choice: line,
    whyNow: line,
    costOfWaiting: line,
    options: fc.tuple(line, line),
    recommend: line,
  });
  holds(briefing, (given) => {
    const questions = parseSidecar(withQuestion(undefined, item, given));
    expect(questions.map(({ id, briefing, answer }) => [id, briefing, answer])).toEqual([
      ['q1', { ...given }, undefined],
    ]);
  });
});

test("no text in a note's body changes its header", () => {
  const header = formatHeader(item, '2027-01-01T00:00:00Z', 'turn_limit', 'abcdef0123456');
  holds(
    text,
    text,
    (summary, remaining) =>
      void expect(parseHeader(formatNote(header, { summary, remaining }))).toEqual(parseHeader(header)),
  );
});

test('any command line can be read, and what is quoted in it is one word', () => {
  const read = (source) => readCalls(source, { cwd: '/', variables: {}, outputOf: () => undefined });
  holds(text, (source) => {
    read(source);
    expect(read(`grep '${source.replaceAll("'", "'\\''")}'`).map(({ program, args }) => [program, args])).toEqual([
      ['grep', [source]],
    ]);
  });
});

test('noise earns no receipt, and no verdict that is cut short approves', () => {
  const decision = { title: 'Store', choice: 'Which store?', options: ['Redis', 'Postgres'], recommend: 'Redis' };
  holds(text, (reply) => void expect(missingParts(readReply(reply), [decision])[0]).not.toEqual([]));
  holds(fc.array(text, { maxLength: 3 }), fc.nat(), (findings, cut) => {
    const whole = JSON.stringify({ verdict: 'approve', findings });
    expect([readVerdict(whole).status, readVerdict(whole.slice(0, cut % whole.length)).status]).toEqual([
      'approved',
      expect.stringMatching(/^verdict-/),
    ]);
  });
});

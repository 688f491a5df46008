import fc from 'fast-check';
import { expect, test } from 'vitest';
import { gateField, listField, parseDocument, setField, textField } from '../../lib/documents/front-matter.ts';

const read = (lines) => parseDocument(`---\n${lines}\n---\nBody\n`);

test.each([
  ['title: fix: x', 'fix: x'],
  ['title: `run` hangs', '`run` hangs'],
  ["title: 'It''s done' # why", "It's done"],
  ['title: "Quoted" and more', '"Quoted" and more'],
  ['Title: Fix #12', 'Fix #12'],
  ['title: 12e4567', '12e4567'],
  ['title: 0123456', '0123456'],
  ['title: >\n  Wrapped\n  text', 'Wrapped text'],
  ['title: first\ntitle: last', 'last'],
])('%j reads as text', (lines, title) => expect(textField(read(lines), 'title')).toBe(title));

test.each(['[a, b]', '[a,\n  "b"\n]', '\n  [a, b] # why', '\n  - a\n  - b # why', '\n- a\n\n- b', 'a, b'])(
  'the list %j has both names',
  (list) => expect(listField(read(`blockedBy: ${list}\nnext: x`), 'blockedBy')).toEqual(['a', 'b']),
);

test.each([
  ['true', true],
  ['"True"', true],
  ['true # why', true],
  ['yes', true],
  ['maybe', true],
  ['', true],
  ['false', false],
  ["'FALSE'", false],
  ['false # settled', false],
])('the gate %j is closed: %s', (value, closed) =>
  expect(gateField(read(`humanOnly: ${value}`), 'humanOnly')).toBe(closed),
);

test('a BOM, CRLF and stray blank lines change nothing, and prose is no field', () => {
  const document = parseDocument('\uFEFF\r\n--- \r\n\r\ntitle: x\r\n---\r\nneedsAnswers: true\r\n');
  expect([...document.fields]).toEqual([['title', 'x']]);
});

test.each(['js', 'javascript', ' JS', 'coffee'])('a ---%s block is refused and never run', (language) => {
  expect(() => parseDocument(`---${language}\n{ a: globalThis.ran = true }\n---\n`)).toThrow('not YAML');
  expect(globalThis.ran).toBeUndefined();
});

test('setting a key changes that line alone, and keeps the BOM and line ends', () => {
  const text = '\uFEFF---\r\ntitle: a: b # c\r\nneedsAnswers: "True" # why\r\n# note\r\n---\r\nneedsAnswers: true\r\n';
  expect(setField(text, 'needsAnswers', false)).toBe(text.replace('"True" # why', 'false'));
  expect(setField('\uFEFFBody\r\n', 'triaged', 'resolve')).toBe('\uFEFF---\r\ntriaged: resolve\r\n---\r\n\r\nBody\r\n');
  expect(setField('---\na: 1\nb: 2\na: 3\n---\n', 'a', true)).toBe('---\na: true\nb: 2\n---\n');
});

test('any value that is set reads back, and disturbs no other key', () => {
  const piece = fc.constantFrom(
    '---',
    '\n',
    "'",
    '"',
    '#',
    ' ',
    ':',
    '[',
    ']',
    '-',
    'a',
    'true',
    '\\',
    '$&',
    'é',
    'humanOnly: true',
  );
  const property = fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
    const value = pieces.join('');
    const document = parseDocument(setField('---\ntitle: x\n---\nBody\n', 'reason', value));
    expect([...document.fields]).toEqual([
      ['title', 'x'],
      ['reason', value.replace(/\s+/g, ' ').trim()],
    ]);
    expect(document.body).toBe('Body\n');
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

import { normalise, oneLine } from '../base/text.ts';

/** Front matter by lower-case key. Every value is text, so a SHA never turns into a number. */
export type Fields = Map<string, string | string[]>;

export interface Document {
  fields: Fields;
  body: string;
}

const FIELD = /^([\w.-]+)[ \t]*:(.*)$/s;
const FENCE = /^---[ \t]*$/m;

/** Reads front matter as people write it. Throws when a block is there but cannot be read. */
export function parseDocument(text: string): Document {
  const clean = normalise(text).trimStart();
  const language = /^---[ \t]*([a-z]\w*)[ \t]*\n/i.exec(clean)?.[1];
  if (language && !/^ya?ml$/i.test(language)) throw new Error(`its front matter is marked "${language}", not YAML`);
  const opening = /^---[ \t]*\w*[ \t]*\n/.exec(clean)?.[0];
  if (!opening) return { fields: new Map(), body: clean };
  const rest = clean.slice(opening.length);
  const end = rest.search(FENCE);
  if (end < 0) throw new Error('its front matter has no closing --- line');
  // gray-matter takes quadratic time over a run of blank lines.
  const dense = rest.slice(0, end).replace(/\n\s*\n/g, '\n') + rest.slice(end);
  // It loads here, since most hooks find the ledger in the cache.
  const matter: typeof import('gray-matter') = require('gray-matter');
  // With the opening fence written afresh, no file can choose an engine.
  const { data, content } = matter(`---\n${dense}`, { engines: { yaml: (block) => ({ fields: scan(block) }) } });
  return { fields: data.fields ?? new Map(), body: content };
}

export function textField({ fields }: Document, key: string): string | undefined {
  const value = fields.get(key.toLowerCase());
  return (Array.isArray(value) ? value.join(', ') : value) || undefined;
}

export function listField({ fields }: Document, key: string): string[] {
  const value = fields.get(key.toLowerCase()) ?? [];
  return Array.isArray(value) ? value : splitList(value);
}

/** A gate is open only when it is absent or plainly says so. */
export const gateField = (document: Document, key: string): boolean =>
  document.fields.has(key.toLowerCase()) && !/^(false|no|off)$/i.test(textField(document, key) ?? '');

/** Sets one key. Every other line, the BOM and the line ends stay as they are. */
export function setField(text: string, key: string, value: string | boolean): string {
  const line = fieldLine(key, value);
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const [, head, block = '', tail] =
    /^(\s*---[ \t]*\w*[ \t]*\r?\n)((?:.*\r?\n)*?)(---[ \t]*(?:\r?\n[\s\S]*)?)$/.exec(text) ?? [];
  if (!head) return text.replace(/^\uFEFF?/, (bom) => `${bom}${['---', line, '---', '', ''].join(eol)}`);
  let found = false;
  // Readers disagree on which duplicate counts, so none is left.
  const changed = block.replace(
    new RegExp(`^${key}[ \\t]*:.*(\\r?\\n)(?:[ \\t]+[^\\s#].*\\r?\\n)*`, 'gim'),
    (_, end) => {
      const first = !found;
      found = true;
      return first ? `${line}${end}` : '';
    },
  );
  return `${head}${changed}${found ? '' : `${line}${eol}`}${tail}`;
}

/** One line that YAML and a line scanner read alike. */
export function fieldLine(key: string, value: string | boolean | string[]): string {
  if (Array.isArray(value)) return `${key}: [${value.join(', ')}]`;
  if (typeof value === 'boolean' || /^(?!(true|false|null|yes|no|on|off)$)[a-z][\w-]*$/i.test(value)) {
    return `${key}: ${value}`;
  }
  return `${key}: '${oneLine(value).replaceAll("'", "''")}'`;
}

/** Adds a block at the end, in the file's own line ends. */
export function appendBlock(text: string, block: string): string {
  const added = `${/\n\r?\n$/.test(text) ? '' : text.endsWith('\n') ? '\n' : '\n\n'}${block.trimEnd()}\n`;
  return text + (text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added);
}

function scan(block: string): Fields {
  const fields: Fields = new Map();
  // A field runs on over indented lines, list items, comments and a closing bracket.
  for (const chunk of block.split(/\n(?=[\w.-]+[ \t]*:)/)) {
    const [, key, raw = ''] = FIELD.exec(chunk.trim()) ?? [];
    if (key) fields.set(key.toLowerCase(), readValue(key, raw));
  }
  return fields;
}

function readValue(key: string, raw: string): string | string[] {
  const rows = raw.split('\n').map((row) => row.trim());
  const isProse = /^(title|reason)$/i.test(key);
  // In prose, "#12" is part of the sentence.
  const kept = rows.map((row) => row.replace(isProse ? /^#(\s.*)?$/ : /(^|\s)#.*$/, '').trim()).filter(Boolean);
  if (!rows[0]?.replace(/^#.*/, '') && kept[0]?.startsWith('-'))
    return kept.map((row) => unquote(row.replace(/^-\s*/, '')));
  const quoted = /^('(?:[^']|'')*'|"(?:[^"\\]|\\.)*")\s*(#.*)?$/.exec(rows.join(' ').trim())?.[1];
  if (quoted) return unquote(quoted);
  const value = kept.join(' ').replace(/^[|>][+-]? /, '');
  return value.startsWith('[') && !isProse ? splitList(value.slice(1).split(']')[0] ?? '') : value;
}

const splitList = (text: string): string[] =>
  text
    .split(',')
    .map((each) => unquote(each.trim()))
    .filter(Boolean);

function unquote(text: string): string {
  if (/^'.*'$/.test(text)) return text.slice(1, -1).replaceAll("''", "'");
  return /^".*"$/.test(text) ? text.slice(1, -1).replace(/\\(["\\])/g, '$1') : text;
}

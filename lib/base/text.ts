// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to keep off a terminal
const CONTROL = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Text that is safe on a terminal: no control characters except newline and tab. */
export const plain = (text: string): string => text.replace(CONTROL, '');

export const oneLine = (text: string): string => plain(text.replace(/\s+/g, ' ')).trim();

/** JSON in which the control characters that `JSON.stringify` lets through are escaped too. */
export const safeJson = (value: unknown): string =>
  JSON.stringify(value).replace(CONTROL, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** A file's text as if it had been saved cleanly: no BOM, LF line ends. */
export const normalise = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

export const clip = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;

/** For times and ids. `localeCompare` would spend a third of a hook's budget on loading its tables. */
export const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;

export const lines = (text: string): string[] => text.split('\n').filter(Boolean);

/** Joins the parts that are there. */
export const joined = (parts: (string | false | 0 | undefined)[], separator = '\n'): string =>
  parts.filter(Boolean).join(separator);

export const shellQuote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

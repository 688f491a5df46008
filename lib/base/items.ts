import { usageError } from './refusal.ts';

export type ItemType = 'task' | 'spec' | 'observation' | 'issue';

export interface Item {
  type: ItemType;
  slug: string;
  /** As people type it: `task:export-csv`, `obs:slow-start`, `issue:57`. */
  id: string;
  /** As it names locks, sidecars and branches: `task-export-csv`. */
  entry: string;
}

const TYPES = new Map<string, ItemType>([
  ['task', 'task'],
  ['spec', 'spec'],
  ['obs', 'observation'],
  ['observation', 'observation'],
  ['issue', 'issue'],
]);

export const SLUG_RULE = 'up to 120 letters, digits, dots, dashes and underscores, with a letter or digit at each end';

// The second pattern is slow to compile, and most slugs never reach it.
export const isSlug = (text: string): boolean =>
  (/^[a-z\d](?:[\w.-]{0,118}[a-z\d])?$/i.test(text) ||
    /^[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}._-]{0,118}[\p{L}\p{M}\p{N}])?$/u.test(text)) &&
  !/\.\.|\.lock$/.test(text);

export const itemOf = (type: ItemType, slug: string): Item => ({
  type,
  slug,
  id: `${type === 'observation' ? 'obs' : type}:${slug}`,
  entry: `${type}-${slug}`,
});

export function tryItem(text: string): Item | undefined {
  const [, prefix = 'task', slug = ''] = /^(?:(\w+):)?(.*)$/s.exec(text) ?? [];
  const type = TYPES.get(prefix.toLowerCase());
  if (type === 'issue') return /^#?0*[1-9]\d{0,14}$/.test(slug) ? itemOf(type, slug.replace(/^#?0*/, '')) : undefined;
  return type && isSlug(slug) ? itemOf(type, slug) : undefined;
}

export function parseItem(text: string): Item {
  const item = tryItem(text);
  if (item) return item;
  throw usageError(
    `"${text}" is not an item. Use SLUG, task:SLUG, spec:SLUG, obs:SLUG or issue:N. A slug is ${SLUG_RULE}.`,
  );
}

export const itemOfEntry = (entry: string): Item | undefined =>
  entry.includes('-') ? tryItem(entry.replace('-', ':')) : undefined;

/** The folder on the trunk that holds the items. */
export const LEDGER = 'work';

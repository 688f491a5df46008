import { type Item, type ItemType, isSlug, itemOf, itemOfEntry, LEDGER } from '../base/items.ts';

/** staging and pool are live. tasked is terminal for locks, though its questions are live. */
export type Role = 'staging' | 'pool' | 'shipped' | 'abandoned' | 'tasked' | 'inbox';

const FOLDERS = {
  'tasks/backlog': ['task', 'staging'],
  'tasks/ready': ['task', 'pool'],
  'tasks/done': ['task', 'shipped'],
  'tasks/cancelled': ['task', 'abandoned'],
  'specs/proposed': ['spec', 'staging'],
  'specs/ready': ['spec', 'pool'],
  'specs/tasked': ['spec', 'tasked'],
  'specs/dropped': ['spec', 'abandoned'],
  'notes/observations': ['observation', 'inbox'],
} as const satisfies Record<string, [ItemType, Role]>;

export type Folder = keyof typeof FOLDERS;

export const roleOf = (folder: Folder): Role => FOLDERS[folder][1];

/** No question about an item in such a folder is live. */
export const isFinished = (folder: Folder): boolean => ['shipped', 'abandoned'].includes(roleOf(folder));

export const isTerminal = (folder: Folder): boolean => isFinished(folder) || roleOf(folder) === 'tasked';

const foldersOf = (type: ItemType): Folder[] =>
  (Object.keys(FOLDERS) as Folder[]).filter((folder) => FOLDERS[folder][0] === type);

export const folderFor = (type: ItemType, ...roles: Role[]): Folder | undefined =>
  foldersOf(type).find((folder) => roles.includes(roleOf(folder)));

/** Whether finishing moves this item into a folder. If not, only its commits can show that it is finished. */
export const hasTerminalFolder = (item: Item): boolean => foldersOf(item.type).some(isTerminal);

export const itemPath = (item: Item, folder: Folder): string => `${LEDGER}/${folder}/${item.slug}.md`;

export const sidecarPath = (item: Item): string => `${LEDGER}/questions/${item.entry}.md`;

/** Every place where a file of this item can be, the sidecar last. */
export const pathsOf = (item: Item): string[] =>
  item.type === 'issue' ? [] : [...foldersOf(item.type).map((folder) => itemPath(item, folder)), sidecarPath(item)];

/** What a path is to the ledger: an item's file, its sidecar (no folder), or nothing. */
export function locate(path: string): { item: Item; folder?: Folder } | undefined {
  const [, place = '', name = ''] = /^work\/(.+)\/([^/]+)\.md$/.exec(path) ?? [];
  if (/^readme$/i.test(name)) return undefined;
  if (place === 'questions') {
    const item = itemOfEntry(name);
    return item?.entry === name && item.type !== 'issue' ? { item } : undefined;
  }
  const folder = place as Folder;
  return Object.hasOwn(FOLDERS, folder) && isSlug(name)
    ? { item: itemOf(FOLDERS[folder][0], name), folder }
    : undefined;
}

/** A Markdown file that lies where items do, under a name that no item can have. */
export const isMisnamed = (path: string): boolean =>
  !locate(path) && Object.hasOwn(FOLDERS, /^work\/(.+)\/(?!readme\.|[._])[^/]+\.md$/i.exec(path)?.[1] ?? '');

import { arbiterRefused, contactFile, LOCK_REF } from '../arbiter/remote.ts';
import { fetchObjects, localShared, type Shared, sharedRefs, swapShared } from '../arbiter/shared.ts';
import { cli } from '../base/cli.ts';
import { readText } from '../base/files.ts';
import { type Item, itemOfEntry } from '../base/items.ts';
import { EXIT, Refusal } from '../base/refusal.ts';
import { joined, normalise, oneLine } from '../base/text.ts';
import { writeCommits } from '../git/commits.ts';
import { readBlobs } from '../git/objects.ts';
import { parseRefList } from '../git/refs.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { onceNamed } from '../trunk/settings.ts';

export interface Lock {
  entry: string;
  /** Undefined for another tool's lock whose name is not an item's. */
  item: Item | undefined;
  ref: string;
  oid: string;
}

/** What a lock says of its holder. Another tool's lock may say less, or be unreadable and say nothing. */
export type Holder = Partial<Record<'holder' | 'since' | 'attempt' | 'branch' | 'host', string>>;

const USUAL_PREFIX = 'refs/turnkeeper/lock/';

export const prefixOf = ({ settings }: Shared): string => settings.lockNamespace?.replace(/\/?$/, '/') ?? USUAL_PREFIX;

export const lockRef = (shared: Shared, item: Item): string => `${prefixOf(shared)}${item.entry}`;

/** Where the arbiter has locks that the settings once pointed to. Their holders may not have seen the change yet. */
function formerPrefixes(repo: Repo, shared: Shared): string[] {
  const present = new Set([...(shared.remoteRefs?.keys() ?? [])].map((ref) => LOCK_REF.exec(ref)?.[0]));
  return [...present].filter(
    (prefix): prefix is string =>
      !!prefix && prefix !== USUAL_PREFIX && prefix !== prefixOf(shared) && onceNamed(repo, shared.trunk.tip, prefix),
  );
}

/** The locks that the arbiter holds, by entry. Those taken before `lockNamespace` last changed still count. */
export function listLocks(repo: Repo, shared: Shared): Map<string, Lock> {
  return new Map(
    [...new Set([...formerPrefixes(repo, shared), USUAL_PREFIX, prefixOf(shared)])].flatMap((prefix) =>
      [...sharedRefs(repo, shared, prefix)].map(([ref, oid]): [string, Lock] => {
        const entry = ref.slice(prefix.length);
        return [entry, { entry, item: itemOfEntry(entry), ref, oid }];
      }),
    ),
  );
}

export const lastListed = (repo: Repo): Map<string, string> => parseRefList(readText(contactFile(repo)) ?? '');

/** The locks as this clone last saw them, for a hook that must not ask the arbiter. */
export function lastSeenLocks(repo: Repo): Map<string, Lock> {
  const shared = localShared(repo);
  return listLocks(repo, { ...shared, remoteRefs: arbiterOf(repo) ? lastListed(repo) : undefined });
}

export async function readHolders(repo: Repo, { remote }: Pick<Shared, 'remote'>, oids: string[]): Promise<Holder[]> {
  const read = () =>
    readBlobs(
      repo,
      oids.map((oid) => `${oid}:lock.md`),
    );
  let bodies = read();
  if (remote && bodies.includes(undefined)) {
    // A lock released since the listing may be gone. It then has no holder to name.
    await fetchObjects(repo, remote, oids).catch(() => {});
    bodies = read();
  }
  return bodies.map((body) => {
    const fields = normalise(body ?? '').matchAll(/^(holder|since|attempt|branch|host): *(.*)$/gm);
    return Object.fromEntries([...fields].map(([, key, value = '']) => [key, oneLine(value)]));
  });
}

/** Writes the commit that a lock ref will point at. The nonce makes it unlike any other, whatever the clock says. */
export function writeLockCommit(repo: Repo, item: Item, facts: Holder & { nonce: string }): string {
  const action = item.type === 'spec' ? 'task' : 'implement';
  const holder = oneLine(repo.env.GIT_AUTHOR_NAME ?? gitConfig(repo, 'user.name') ?? repo.env.USER ?? 'unknown');
  const fields = Object.entries({ entry: item.entry, action, state: 'active', holder, ...facts });
  const body = `---\n${fields.map(([key, value]) => `${key}: ${value}\n`).join('')}---\n\nThis ref is a claim on ${item.id}.\n`;
  const message = `lock: ${item.entry} (${action}/active)`;
  return writeCommits(repo, [{ parents: [], message, changes: new Map([['lock.md', body]]) }])[0] as string;
}

/** Deletes a lock under a lease on `oid`. One that is already gone counts as released. */
export async function releaseLock(repo: Repo, shared: Shared, item: Item, oid: string): Promise<void> {
  const older =
    !shared.remote && prefixOf(shared) === USUAL_PREFIX ? undefined : listLocks(repo, shared).get(item.entry);
  const ref = older?.oid === oid ? older.ref : lockRef(shared, item);
  const [outcome] = await swapShared(repo, shared, [{ ref, from: oid, to: undefined }]);
  if (outcome?.status === 'refused') throw arbiterRefused(shared.remote ?? '', `to release ${item.id}`, outcome.why);
  if (outcome?.status === 'lost' && outcome.found) throw await heldByAnother(repo, shared, item, outcome.found);
}

export async function heldByAnother(repo: Repo, shared: Shared, item: Item, oid: string): Promise<Refusal> {
  const [found = {}] = await readHolders(repo, shared, [oid]);
  const message = `${item.id} is held by ${describeHolder(found)}.`;
  return new Refusal({ reason: 'held', message, next: cli('status'), item: item.id, ...found, found: oid }, EXIT.held);
}

export const describeHolder = ({ holder, host, since, attempt }: Holder): string =>
  joined(
    [
      holder ?? 'someone whose lock cannot be read',
      host && `on ${host}`,
      since && `since ${since}`,
      attempt && `(attempt ${attempt})`,
    ],
    ' ',
  );

import { quietly } from '../base/files.ts';
import { LEDGER, SLUG_RULE } from '../base/items.ts';
import { LIMITS } from '../base/limits.ts';
import type { Blocker, Unreadable } from '../base/refusal.ts';
import { diffTrees, readTexts } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { readCache, writeCache } from '../records/cache.ts';
import { type Entry, type Facts, groupEntries, problemsOf, readFacts } from './files.ts';
import { isMisnamed, locate, pathsOf } from './layout.ts';

export interface Ledger {
  entries: Map<string, Entry>;
  unreadable: Unreadable[];
  /** Why none of its items may be taken. */
  doubt?: Blocker;
}

interface Snapshot {
  tip: string;
  files: Record<string, Facts>;
}

/** The ledger in a commit. Only files that differ from the last commit read are opened. */
export function readLedger(repo: Repo, tip: string | undefined): Ledger {
  return ledgerOf(tip ? snapshot(repo, tip).files : {});
}

/** Only the items that have question state or a fault. It is all that a turn end needs, and it stays small. */
export function readMarked(repo: Repo, tip: string | undefined): Ledger {
  if (!tip) return ledgerOf({});
  let marked = readCache<Snapshot>(repo, 'ledger-marked');
  if (marked?.tip !== tip) {
    const stale = marked;
    const files = stale && quietly(() => updateMarked(repo, stale, tip));
    marked = { tip, files: files ?? onlyMarked(snapshot(repo, tip).files) };
    writeCache(repo, 'ledger-marked', marked);
  }
  return ledgerOf(marked.files);
}

/** Opens only the items that changed. Undefined when so much did that the whole ledger is the quicker way. */
function updateMarked(repo: Repo, { tip: from, files }: Snapshot, tip: string): Snapshot['files'] | undefined {
  const paths = [...diffTrees(repo, from, tip, [LEDGER]).keys()];
  if (paths.length === 0) return files;
  if (paths.length > 100 || paths.some(isMisnamed)) return undefined;
  const wanted = [
    ...new Set(paths.flatMap((path) => [locate(path) ?? []].flat().flatMap(({ item }) => pathsOf(item)))),
  ];
  const texts = readTexts(
    repo,
    wanted.map((path) => `${tip}:${path}`),
    LIMITS.document,
  );
  for (const [index, path] of wanted.entries()) {
    const text = texts[index];
    if (text === undefined) delete files[path];
    else files[path] = readFacts(path, text);
  }
  return onlyMarked(files);
}

function snapshot(repo: Repo, tip: string): Snapshot {
  const cached = readCache<Snapshot>(repo, 'ledger');
  if (cached?.tip === tip) return cached;
  // The cached commit may have been collected since.
  const since = cached && quietly(() => diffTrees(repo, cached.tip, tip, [LEDGER]));
  const files = cached && since ? cached.files : {};
  const changes = [...(since ?? diffTrees(repo, repo.emptyTree, tip, [LEDGER]))];
  for (const [file] of changes) delete files[file];
  const present = changes.filter(([file, oid]) => oid && (locate(file) || isMisnamed(file)));
  const texts = readTexts(
    repo,
    present.map(([, oid]) => oid as string),
    LIMITS.document,
  );
  for (const [index, [file]] of present.entries()) {
    const text = texts[index];
    if (text === undefined) throw new Error(`git cannot read ${file}`);
    files[file] = locate(file) ? readFacts(file, text) : { problem: `its name is not a slug (${SLUG_RULE})` };
  }
  writeCache(repo, 'ledger', { tip, files });
  return { tip, files };
}

function onlyMarked(files: Record<string, Facts>): Record<string, Facts> {
  const isMarked = (entry: Entry) =>
    entry.sidecar ||
    problemsOf(entry).length ||
    entry.files.some(
      (file) => file.needsAnswers || (file.applied && entry.item.type === 'observation' && !file.triaged),
    );
  const marked = [...groupEntries(Object.entries(files)).values()].filter(isMarked);
  const paths = marked.flatMap((entry) => [...entry.files, entry.sidecar].flatMap((file) => file?.path ?? []));
  return Object.fromEntries(paths.map((path) => [path, files[path] as Facts]));
}

function ledgerOf(files: Record<string, Facts>): Ledger {
  const all = Object.entries(files);
  const entries = groupEntries(all);
  const misnamed = all.flatMap(([source, { problem }]) => (problem && !locate(source) ? { source, problem } : []));
  return { entries, unreadable: [...[...entries.values()].flatMap(problemsOf), ...misnamed] };
}

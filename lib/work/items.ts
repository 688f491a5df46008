import { dirname } from 'node:path';
import { cli } from '../base/cli.ts';
import { type Item, type ItemType, itemOf, LEDGER, parseItem } from '../base/items.ts';
import { Refusal, type Unreadable, usageError } from '../base/refusal.ts';
import { clip, joined, normalise, oneLine } from '../base/text.ts';
import { readRecord } from '../board/store.ts';
import { fieldLine } from '../documents/front-matter.ts';
import type { Changes } from '../git/commits.ts';
import { diffTrees } from '../git/objects.ts';
import { resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { commitHere } from '../git/worktrees.ts';
import { requireWritable } from '../git/writable.ts';
import { cancelEdit, fileOf } from '../ledger/edits.ts';
import { type Entry, openEntries, openEntry } from '../ledger/files.ts';
import { gatesOf } from '../ledger/gates.ts';
import { type Folder, folderFor, isTerminal, itemPath, locate, roleOf } from '../ledger/layout.ts';
import { mergeBase } from './branches.ts';
import { readStanding } from './standing.ts';

export interface NewItem {
  title?: string;
  /** What an agent is told to do, in Markdown. */
  prompt?: string;
  /** Straight into the pool, not into staging. */
  ready?: boolean;
  humanOnly?: boolean;
  after?: string[];
}

export interface ItemChanged {
  status: 'added' | 'promoted' | 'cancelled';
  item: string;
  path: string | undefined;
  commit: string;
}

export function addItem(
  repo: Repo,
  item: Item,
  { title = item.slug, prompt, ready, humanOnly, after = [] }: NewItem = {},
): ItemChanged {
  const folder = folderFor(item.type, ready ? 'pool' : 'staging', 'inbox');
  if (!folder) throw usageError('An issue is tracked elsewhere, and needs no ledger. Just claim it.');
  const [twin] = openEntry(repo, item, 'HEAD').files;
  if (twin)
    throw new Refusal({
      reason: 'duplicate-item',
      message: `${item.id} is already at ${twin.path}.`,
      next: cli('item list'),
    });
  const slugs = after
    .map((name) => (name.includes(':') ? parseItem(name) : parseItem(`${item.type}:${name}`)))
    .map((each) => (each.type === item.type ? each.slug : each.id));
  const fields = [
    fieldLine('title', title),
    fieldLine('slug', item.slug),
    humanOnly && fieldLine('humanOnly', true),
    slugs.length > 0 && fieldLine(item.type === 'spec' ? 'taskedAfter' : 'blockedBy', slugs),
  ];
  const text = `---\n${joined(fields)}\n---\n\n${item.type === 'task' ? '## Prompt\n\n' : ''}${normalise(prompt ?? oneLine(title)).trim()}\n`;
  return commitItem(repo, item, 'added', new Map([[itemPath(item, folder), text]]), `Add ${item.id}`);
}

export function promoteItem(repo: Repo, item: Item): ItemChanged {
  const { path, text, folder } = fileOf(openEntry(repo, item, 'HEAD'));
  const pool = folderFor(item.type, 'pool');
  if (!pool || roleOf(folder) !== 'staging') throw wrongFolder(item, folder);
  return commitItem(
    repo,
    item,
    'promoted',
    new Map([
      [path, null],
      [itemPath(item, pool), text],
    ]),
    `Promote ${item.id}`,
  );
}

export function cancelItem(repo: Repo, item: Item, reason = 'cancelled'): ItemChanged {
  const opened = openEntry(repo, item, 'HEAD');
  const { folder } = fileOf(opened);
  if (isTerminal(folder)) throw wrongFolder(item, folder);
  const onBoard = readRecord(repo, 'item', item.entry)?.answers ?? [];
  // A deleted observation leaves nothing but this message.
  const answers = (opened.sidecar?.questions ?? []).map(
    ({ briefing, answer, draft }) => (answer ?? draft) && `${briefing.choice}\n${answer ?? draft}`,
  );
  return commitItem(
    repo,
    item,
    'cancelled',
    cancelEdit(opened, clip(reason, 300), onBoard),
    joined(
      [`Cancel ${item.id}`, reason, ...answers, ...onBoard.map(({ question, answer }) => `${question}\n${answer}`)],
      '\n\n',
    ),
  );
}

export interface Listed {
  id: string;
  type: ItemType;
  slug: string;
  title?: string;
  /** Its folder on the trunk. Undefined for an issue, and for an item that only this branch has. */
  folder?: Folder;
  /** Its folder on the current branch, where that branch has moved it. */
  onBranch?: Folder;
  ready: boolean;
  /** Why an agent may not take it. */
  reasons: string[];
}

export async function listItems(
  repo: Repo,
  { ready = false } = {},
): Promise<{ status: 'ok' | 'unknown'; items: Listed[]; unreadable: Unreadable[] }> {
  const { ledger, board, locks, shared, unreadable } = await readStanding(repo);
  const moved = new Map((ready ? [] : movedOnBranch(repo, shared.trunk.tip)).map((entry) => [entry.item.entry, entry]));
  const entries = [...new Map([...moved, ...ledger.entries]).values()].filter(({ files }) => files.length);
  const issues = board.resumable().map((slug): Entry => ({ item: itemOf('issue', slug), files: [] }));
  const items = [...issues, ...entries.sort((a, b) => (a.item.entry < b.item.entry ? -1 : 1))].map(
    ({ item, files }): Listed => {
      const folder = ledger.entries.get(item.entry)?.files[0]?.folder;
      const there = moved.get(item.entry)?.files[0]?.folder;
      const gates =
        folder && isTerminal(folder) ? ['finished'] : gatesOf(item, ledger, board).map(({ reason }) => reason);
      const reasons = [...new Set([...(locks.has(item.entry) ? ['held'] : []), ...gates])];
      const { id, type, slug } = item;
      return {
        id,
        type,
        slug,
        title: files[0]?.title,
        folder,
        onBranch: there === folder ? undefined : there,
        ready: !reasons.length && type !== 'observation',
        reasons,
      };
    },
  );
  return {
    status: unreadable.length ? 'unknown' : 'ok',
    items: items.filter((item) => item.ready || !ready),
    unreadable,
  };
}

function movedOnBranch(repo: Repo, trunkTip: string | undefined): Entry[] {
  const head = resolveCommit(repo, 'HEAD');
  if (!head || head === trunkTip) return [];
  const paths = diffTrees(repo, trunkTip ? mergeBase(repo, head, trunkTip) : repo.emptyTree, head, [LEDGER]).keys();
  return openEntries(
    repo,
    [...paths].flatMap((path) => locate(path) ?? []).map(({ item }) => ({ item, at: head })),
  );
}

function commitItem(
  repo: Repo,
  item: Item,
  status: ItemChanged['status'],
  changes: Changes,
  message: string,
): ItemChanged {
  requireWritable(repo);
  const [path] = [...changes].find(([, text]) => text !== null) ?? [];
  // If the last item left a folder empty, a merge would take that for a rename and move newer items after it.
  const keep = path && status !== 'cancelled' ? [[`${dirname(path)}/.gitkeep`, ''] as const] : [];
  return { status, item: item.id, path, commit: commitHere(repo, new Map([...changes, ...keep]), message) };
}

const wrongFolder = (item: Item, folder: Folder): Refusal =>
  new Refusal({
    reason: 'wrong-folder',
    message: `${item.id} is already in ${folder}.`,
    next: cli('item list'),
    found: folder,
  });

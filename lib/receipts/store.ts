import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, quietly, removeFile } from '../base/files.ts';
import type { Repo } from '../git/repo.ts';

// A receipt is an empty file, named for one revision of one item. So no two writers can disturb each other.

const folder = (repo: Repo) => join(repo.stateDir, 'receipts');

export const receiptName = (kind: string, revision: string): string => `v1-${kind}-${revision.replace(/\W/g, '')}`;

export const listReceipts = (repo: Repo): Set<string> => new Set(listFolder(folder(repo)));

/** Stores the receipts earned, and drops the ones that are `spent` while it is at it. */
export function storeReceipts(repo: Repo, earned: string[], spent: string[]): void {
  if (earned.length === 0) return;
  mkdirSync(folder(repo), { recursive: true });
  for (const name of earned) writeFileSync(join(folder(repo), name), '');
  for (const name of spent) quietly(() => removeFile(join(folder(repo), name)));
}

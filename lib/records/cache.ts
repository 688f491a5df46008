import { join } from 'node:path';
import { quietly, readText, writeAtomic } from '../base/files.ts';

// A cache is derived data. One that is damaged, unwritable or from another build is simply made again.

type Clone = { stateDir: string };

const fileOf = ({ stateDir }: Clone, name: string) => join(stateDir, 'cache', name);

export function readCache<T>(clone: Clone, name: string): T | undefined {
  const stored = quietly(() => JSON.parse(readText(fileOf(clone, name)) ?? 'null'));
  return stored?.build === BUILD ? stored.value : undefined;
}

export const writeCache = (clone: Clone, name: string, value: unknown): void =>
  quietly(() => writeAtomic(fileOf(clone, name), JSON.stringify({ build: BUILD, value })));

/** The result of `derive`, which depends on nothing but `key`. The latest one is kept. */
export function remembered<T>(clone: Clone, name: string, key: string, derive: () => T): T {
  const cached = readCache<{ key: string; result: T }>(clone, name);
  if (cached?.key === key) return cached.result;
  const result = derive();
  writeCache(clone, name, { key, result });
  return result;
}

import { quietly, readText, writeAtomic } from '../base/files.ts';

// A cache is derived data. One that is damaged, unwritable or from another build is simply made again.

export function readCache<T>(path: string): T | undefined {
  const stored = quietly(() => JSON.parse(readText(path) ?? ''));
  return stored?.build === BUILD ? stored.value : undefined;
}

export const writeCache = (path: string, value: unknown): void =>
  quietly(() => writeAtomic(path, JSON.stringify({ build: BUILD, value })));

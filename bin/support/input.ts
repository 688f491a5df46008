import { closeSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { readLimited, unlessMissing } from '../../lib/base/files.ts';
import { usageError } from '../../lib/base/refusal.ts';
import { normalise } from '../../lib/base/text.ts';

/** The text of a file named on the command line, where `-` is standard input. */
export function readInput(directory: string, path: string, limit: number): string {
  if (path === '-') return normalise(readLimited(0, limit, 'Standard input'));
  const descriptor = unlessMissing(() => openSync(resolve(directory, path), 'r'));
  if (descriptor === undefined) throw usageError(`There is no file ${path}.`);
  try {
    return normalise(readLimited(descriptor, limit, path));
  } finally {
    closeSync(descriptor);
  }
}

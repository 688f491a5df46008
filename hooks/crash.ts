import { dirname, join } from 'node:path';
import { quietly, readText, writeAtomic } from '../lib/base/files.ts';
import { messageOf } from '../lib/base/refusal.ts';
import { clip, oneLine } from '../lib/base/text.ts';

/** The state folder of the clone that this copy of the program was installed in. */
export const HOME = dirname(__dirname);

/** Says that a hook failed, once for each cause. */
export function crashNotice(error: unknown): string | undefined {
  const notice = `A turnkeeper hook failed, and let things go on unchecked: ${clip(oneLine(messageOf(error)), 300)}`;
  const told = join(HOME, 'told-crash');
  if (quietly(() => readText(told)) === notice) return undefined;
  quietly(() => writeAtomic(told, notice));
  return notice;
}

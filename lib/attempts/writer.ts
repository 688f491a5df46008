import { join } from 'node:path';
import { mutexHolder, tryMutex } from '../base/mutex.ts';
import type { ProcessMark } from '../base/processes.ts';

const sentinel = (gitDir: string) => join(gitDir, 'turnkeeper-writer');

/** The live process that has this checkout for writing. A dead one or a reused pid does not count. */
export const liveWriter = (gitDir: string): ProcessMark | undefined => mutexHolder(sentinel(gitDir));

/** Takes the checkout for writing and returns the way to let it go, or undefined if it has a live writer. */
export const takeWriter = (gitDir: string): (() => void) | undefined => tryMutex(sentinel(gitDir));

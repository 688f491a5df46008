import {
  mkdirSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  unlinkSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { randomId } from './ids.ts';
import { errorCode, usageError } from './refusal.ts';

/** Runs `read`, and gives undefined only when the file is not there. Unreadable is not the same as absent. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export const readText = (path: string): string | undefined => unlessMissing(() => readFileSync(path, 'utf8'));

/** The names in a folder, without files that are still being written. */
export const listFolder = (path: string): string[] =>
  (unlessMissing(() => readdirSync(path)) ?? []).filter((name) => !name.endsWith('.tmp'));

/** True for the one caller that removed the file. */
export const removeFile = (path: string): boolean => unlessMissing(() => unlinkSync(path) ?? true) ?? false;

export function writeAtomic(path: string, content: string | Uint8Array, mode?: number): void {
  const draft = `${path}.${randomId(8)}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, content, { mode });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** For caches and tidying, which never fail the work they ride on. */
export function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Reads a file descriptor to its end, and refuses as soon as it passes `limit` bytes. */
export function readLimited(descriptor: number, limit: number, what: string): string {
  const [chunks, chunk] = [[] as Buffer[], Buffer.allocUnsafe(65_536)];
  for (let size = 0; size <= limit; ) {
    const read = whenReady(() => readSync(descriptor, chunk));
    if (read === 0) return Buffer.concat(chunks).toString();
    chunks.push(Buffer.from(chunk.subarray(0, read)));
    size += read;
  }
  throw usageError(`${what} is larger than the limit of ${limit / 1024} KB.`);
}

/** Writes without `process.stdout`, whose streams take a tenth of a hook's time to load. */
export function writeAll(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; ) at += whenReady(() => writeSync(descriptor, bytes, at));
}

/** A parent may hand over a pipe that does not block. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errorCode(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

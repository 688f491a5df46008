import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { quietly } from '../../lib/base/files.ts';
import { objectOf, type Payload } from './payload.ts';

const CHUNK = 64 * 1024;
/** A transcript may be 50 MB. One turn's words are near its end. */
const FURTHEST = 4 * 1024 * 1024;

/** The records of a JSON Lines file, last first. Lines that `wanted` does not match are not even parsed. */
export function* recordsFromEnd(path: string | undefined, wanted: RegExp): Generator<Payload> {
  const descriptor = path ? quietly(() => openSync(path, 'r')) : undefined;
  if (descriptor === undefined) return;
  try {
    const { size } = fstatSync(descriptor);
    let rest = Buffer.alloc(0);
    for (let end = size, length = CHUNK; end > 0 && size - end < FURTHEST; end -= length, length *= 2) {
      const bytes = Buffer.concat([readAt(descriptor, Math.max(0, end - length), Math.min(end, length)), rest]);
      const first = end > length ? bytes.indexOf('\n') : 0;
      rest = first < 0 ? bytes : bytes.subarray(0, first);
      const lines = first < 0 ? [] : bytes.toString('utf8', first).split('\n').reverse();
      for (const line of lines) if (wanted.test(line.slice(0, 2000))) yield objectOf(quietly(() => JSON.parse(line)));
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The texts from the end of a transcript back to where `textsOf` gives null, in the order they were written. */
export function turnText(
  records: Iterable<Payload>,
  textsOf: (record: Payload) => (string | undefined)[] | null,
): string {
  const texts: (string | undefined)[] = [];
  for (const record of records) {
    const found = textsOf(record);
    if (!found) break;
    texts.unshift(...found);
  }
  return texts.filter(Boolean).join('\n\n');
}

export function startOfFile(path: string | undefined): string {
  const descriptor = path ? quietly(() => openSync(path, 'r')) : undefined;
  if (descriptor === undefined) return '';
  const text = readAt(descriptor, 0, CHUNK).toString();
  closeSync(descriptor);
  return text.split('\n', 1)[0] ?? '';
}

function readAt(descriptor: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(descriptor, buffer, 0, length, position));
}

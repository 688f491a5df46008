// Loading node:crypto costs a tenth of a hook's budget, and nothing here has to resist an attacker.

/** A random word. V8 seeds `Math.random` from the system's entropy, so a frozen clock does not matter. */
export const randomId = (length = 12): string =>
  Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join('');

/** A short, stable name for some text, safe in a file name. */
export function fingerprint(text: string): string {
  let high = 0x811c9dc5;
  let low = 0x9e3779b9;
  for (let index = 0; index < text.length; index++) {
    high = Math.imul(high ^ text.charCodeAt(index), 0x01000193);
    low = Math.imul(low ^ text.charCodeAt(index), 0x5bd1e995) ^ (high >>> 15);
  }
  return [high, low].map((half) => (half >>> 0).toString(36).padStart(7, '0')).join('');
}

import { usageError } from './refusal.ts';
import { count } from './text.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };

export const now = (): string => new Date().toISOString();

export const since = (time: string): number => Date.now() - Date.parse(time);

/** Reads `90m` or `1h30m` as milliseconds. */
export function parseDuration(text: string, flag: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)([smhdw])/gi)];
  const total = parts.reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit.toLowerCase()] ?? 0),
    0,
  );
  if (parts.map(([part]) => part).join('') === text.trim() && parts.length && total <= 3650 * DAY) return total;
  throw usageError(`${flag} takes a duration of up to ten years, such as 45s, 60m, 2h or 3d, not "${text}".`);
}

export function describeDuration(milliseconds: number): string {
  if (milliseconds < MINUTE) return 'less than a minute';
  if (milliseconds < 90 * MINUTE) return count(Math.round(milliseconds / MINUTE), 'minute');
  if (milliseconds < 2 * DAY) return count(Math.round(milliseconds / HOUR), 'hour');
  return count(Math.round(milliseconds / DAY), 'day');
}

export const sleep = (milliseconds: number): Promise<void> => new Promise((wake) => setTimeout(wake, milliseconds));

import { git, nulSeparated, type Place } from './run.ts';

export interface Status {
  /** Tracked paths that differ from HEAD, staged or not. */
  changed: { path: string; deleted: boolean }[];
  /** A nested repository is listed as its folder, with a final slash. */
  untracked: string[];
  ignored: string[];
}

/** Asks in a way that none of the user's settings can make git keep quiet about a file. */
export const statusArgs = (ignored = false): string[] => [
  ...['fsmonitor', 'untrackedCache', 'ignoreStat'].flatMap((name) => ['-c', `core.${name}=false`]),
  ...['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'],
  ...(ignored ? ['--ignored=matching'] : []),
];

export function parseStatus(output: string): Status {
  const status: Status = { changed: [], untracked: [], ignored: [] };
  for (const line of nulSeparated(output)) {
    const [code, path] = [line.slice(0, 2), line.slice(3)];
    if (code === '??') status.untracked.push(path);
    else if (code === '!!') status.ignored.push(path);
    else status.changed.push({ path, deleted: code === ' D' });
  }
  return status;
}

export const readStatus = (place: Place): Status => parseStatus(git(place, statusArgs()));

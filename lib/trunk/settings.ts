import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { readText } from '../base/files.ts';
import { LIMITS } from '../base/limits.ts';
import { readBlobs } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { readCache, remembered, writeCache } from '../records/cache.ts';
import { parseJson, unreadable } from '../records/json.ts';

export const SETTINGS_FILE = '.turnkeeper/config.json';

const NAMESPACE = /^refs\/(?!(heads|tags|remotes|turnkeeper-fetched)\/)\w[\w-]*\/lock\/?$/i;

const settingsSchema = () =>
  z.object({
    trunk: z.optional(z.string().check(z.regex(/^[^\s~^:?*[\\-][^\s~^:?*[\\]*$/))),
    verify: z.optional(z.string()),
    lockNamespace: z.optional(z.string()),
    rebuildable: z.optional(z.array(z.string())),
  });

export type Settings = z.infer<ReturnType<typeof settingsSchema>>;

const checkoutText = (repo: Repo): string | undefined =>
  repo.root ? readText(join(repo.root, SETTINGS_FILE)) : readBlobs(repo, [`HEAD:${SETTINGS_FILE}`])[0];

/** Only the settings in this checkout can say which branch the trunk is. */
export function namedTrunk(repo: Repo): string | undefined {
  const text = checkoutText(repo);
  return text ? remembered(repo, 'trunk-name', text, () => parseSettings(text).trunk) : undefined;
}

/** The settings on the trunk, so that every checkout agrees and a work branch cannot choose its own `verify`. */
export function readSettings(repo: Repo, trunkTip: string | undefined): Settings {
  const text = trunkTip && settingsAt(repo, trunkTip);
  return text === undefined ? { rebuildable: parseSettings(checkoutText(repo)).rebuildable } : parseSettings(text);
}

/** Only the absence of settings is cached, so that no file but the trunk's can name the command that `verify` runs. */
function settingsAt(repo: Repo, tip: string): string | undefined {
  const cached = readCache<string>(repo, 'no-settings');
  if (cached === tip) return undefined;
  const [text] = readBlobs(repo, [`${tip}:${SETTINGS_FILE}`]);
  if (text === undefined) writeCache(repo, 'no-settings', tip);
  return text;
}

/** Whether the settings on the trunk ever had this as their `lockNamespace`. A shallow clone has to assume so. */
export function onceNamed(repo: Repo, tip: string | undefined, namespace: string): boolean {
  if (!tip || !NAMESPACE.test(namespace)) return false;
  if (existsSync(join(repo.commonDir, 'shallow'))) return true;
  const changes = () =>
    git(repo, [
      'log',
      '--format=',
      '--patch',
      '--text',
      '--no-textconv',
      '--no-ext-diff',
      tip,
      '--',
      `:(top)${SETTINGS_FILE}`,
    ]);
  return remembered(repo, 'namespaces', tip, (): string[] => changes().match(/refs\/[\w-]+\/lock/g) ?? []).includes(
    namespace.slice(0, -1),
  );
}

function parseSettings(text: string | undefined): Settings {
  if (!text?.trim()) return {};
  if (text.length > LIMITS.document) throw unreadable(SETTINGS_FILE, 'it is larger than the limit of 1 MB');
  const written = parseJson(z.record(z.string(), z.unknown()), text, SETTINGS_FILE);
  const names = Object.keys(settingsSchema().shape);
  const spelled = Object.entries(written).map(([key, value]) => [
    names.find((name) => name.toLowerCase() === key.trim().toLowerCase()) ?? key,
    value,
  ]);
  const settings = parseJson(settingsSchema(), JSON.stringify(Object.fromEntries(spelled)), SETTINGS_FILE);
  if (settings.lockNamespace !== undefined && !NAMESPACE.test(settings.lockNamespace)) {
    throw unreadable(SETTINGS_FILE, '"lockNamespace" must be refs/<name>/lock, outside heads, tags and remotes');
  }
  return settings;
}

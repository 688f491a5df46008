import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Repo } from '../git/repo.ts';
import { remembered } from '../records/cache.ts';
import { lazily, type Parsed, readJson, v1 } from '../records/json.ts';

const wiringSchema = lazily(() =>
  z.object({
    harness: z.string(),
    /** From the top of a checkout. */
    path: z.string(),
    /** A file that is all ours. */
    text: z.optional(z.string()),
    /** Or our entries in a JSON file that others write too: by event under `hooks`, and the keys that it needs at the top. */
    hooks: z.optional(z.record(z.string(), z.array(z.unknown()))),
    top: z.optional(z.record(z.string(), z.unknown())),
  }),
);

const installSchema = lazily(() =>
  z.object({
    v: v1(),
    version: z.string(),
    /** What every checkout of this clone gets, without a commit. */
    wiring: z.array(wiringSchema()),
    /** The files that `--shared` wrote for the team. */
    shared: z.array(z.string()),
    /** Files that the user had untracked and not ignored. They stay so, since git overwrites an ignored file without a word. */
    visible: z.optional(z.array(z.string())),
    /** Every file that may hold our wiring, for the guard. */
    paths: z.array(z.string()),
    /** Set if we turned husky on: the `core.hooksPath` that it replaced, or '' for none. */
    displaced: z.optional(z.string()),
    /** Others' JSON files as they were, by path, so that `uninstall` can give back their layout too. */
    originals: z.record(z.string(), z.string()),
  }),
);

export type Wiring = Parsed<typeof wiringSchema>;
export type Install = Parsed<typeof installSchema>;

export const installFile = (repo: Repo): string => join(repo.stateDir, 'install.json');

/** Whether a file of private wiring is gone from this checkout, as after `git clean`. */
export function lacksWiring(repo: Repo): boolean {
  const stat = statSync(installFile(repo), { throwIfNoEntry: false });
  const paths = () => readInstall(repo)?.wiring.map(({ path }) => path) ?? [];
  return (
    !!stat &&
    remembered(repo, 'wiring', `${stat.ino} ${stat.ctimeMs}`, paths).some((path) => !existsSync(join(repo.cwd, path)))
  );
}

export const readInstall = (repo: Repo): Install | undefined => readJson(installSchema, installFile(repo));

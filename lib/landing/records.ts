import { join } from 'node:path';
import * as z from 'zod/mini';
import { removeFile } from '../base/files.ts';
import type { Item } from '../base/items.ts';
import { withMutex } from '../base/mutex.ts';
import type { Repo } from '../git/repo.ts';
import { readJson, timestamp, v1, writeJson } from '../records/json.ts';

export const INTEGRATION_BRANCH = 'turnkeeper/integration';

const landingSchema = z.object({
  item: z.string(),
  attempt: z.optional(z.string()),
  /** For work that had no attempt, the branch that it was on. */
  branch: z.optional(z.string()),
  submitted: z.string(),
  /** The commit that carries the work on the branch `onto`. */
  carrier: z.string(),
  onto: z.string(),
  how: z.enum(['fast-forward', 'replay', 'lands-nothing', 'merged']),
  at: timestamp(),
});

/** On the integration branch, a landing also knows the tip that it was made on, so that it can be replaced. */
const stackSchema = z.array(z.extend(landingSchema, { from: z.string() }));

const integrationSchema = z.object({
  v: v1(),
  tip: z.optional(z.string()),
  /** What the trunk does not hold yet, in order. */
  landings: stackSchema,
  /** A move of the branch that was begun and is not known to be finished. */
  intent: z.optional(
    z.object({ item: z.string(), from: z.optional(z.string()), to: z.string(), landings: stackSchema }),
  ),
});

/** `pending` is stored before the branch moves. */
const landedSchema = z.extend(landingSchema, { v: v1(), pending: z.optional(z.boolean()) });

export type Landing = z.infer<typeof landingSchema>;
export type Integration = z.infer<typeof integrationSchema>;
export type Landed = z.infer<typeof landedSchema>;

const integrationFile = (repo: Repo) => join(repo.stateDir, 'integration.json');
const landedFile = (repo: Repo, item: Item) => join(repo.stateDir, 'landed', `${item.entry}.json`);

export const readIntegration = (repo: Repo): Integration =>
  readJson(integrationSchema, integrationFile(repo)) ?? { v: 1, landings: [] };

export function saveIntegration(repo: Repo, integration: Integration): Integration {
  writeJson(integrationFile(repo), integration);
  return integration;
}

/** An item's record on the trunk, or on any other branch that others move. */
export const readLanded = (repo: Repo, item: Item): Landed | undefined =>
  readJson(landedSchema, landedFile(repo, item));

export function saveLanded(repo: Repo, item: Item, landing: Landing & { pending?: boolean }): Landing {
  writeJson(landedFile(repo, item), { v: 1, ...landing });
  return landing;
}

/** Drops an intent that is known not to have been carried out. */
export const forgetLanded = (repo: Repo, item: Item): boolean =>
  !!readLanded(repo, item)?.pending && removeFile(landedFile(repo, item));

export const withLandings = <T>(repo: Repo, action: () => T | Promise<T>): Promise<T> =>
  withMutex(join(repo.stateDir, 'landing.mutex'), action);

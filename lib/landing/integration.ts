import { cli } from '../base/cli.ts';
import { type Item, parseItem } from '../base/items.ts';
import { Refusal } from '../base/refusal.ts';
import { now } from '../base/time.ts';
import { presentObjects } from '../git/objects.ts';
import { commitsOnlyIn, swapRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { listWorktrees, requireNoRebase } from '../git/worktrees.ts';
import type { Trunk } from '../trunk/trunk.ts';
import { findCarriers } from './accept.ts';
import { type Holding, holdingBlocker, holds } from './holds.ts';
import { planLanding } from './plan.ts';
import {
  INTEGRATION_BRANCH,
  type Integration,
  type Landing,
  readIntegration,
  readLanded,
  saveIntegration,
  saveLanded,
} from './records.ts';

export type Work = Pick<Landing, 'item' | 'attempt' | 'submitted'>;

/** Lands on the integration branch. A landing of the same item is replaced, and those after it land again. */
export function landOnIntegration(repo: Repo, trunk: Trunk, work: Work, { restart = false } = {}): Landing {
  const forgets = restart && classify(repo, undefined).status === 'branch-missing';
  const { tip, landings } = settleIntegration(
    repo,
    trunk,
    forgets ? { v: 1, landings: [] } : finishIntent(repo, readIntegration(repo)),
  );
  const state = classify(repo, tip);
  const found = state.found;
  // With nothing unmerged the branch restarts from the trunk, unless it has commits that only a person can have put there.
  const restarts = !landings.length && (!found || found === tip || commitsOnlyIn(repo, [found], trunk.tips).size === 0);
  if (!restarts && state.status === 'branch-missing') {
    const items = landings.map(({ item }) => item).join(', ');
    const message = (why: string) => `${why}\nOr go on without what it held: ${items}.`;
    const next = cli(`land ${work.item} --restart`);
    throw new Refusal(holdingBlocker(state).map((each) => ({ ...each, message: message(each.message), next })));
  }
  if (!restarts && (state.status !== 'held' || !tip))
    throw new Refusal(holdingBlocker(tip ? state : { ...state, status: 'tip-moved', recorded: trunk.tip }));

  const index = landings.findIndex(({ item }) => item === work.item);
  const old = landings[index];
  if (old?.submitted === work.submitted && old.attempt === work.attempt) return old;
  const stack = old ? landings.slice(0, index) : [...landings];
  let to = (restarts ? trunk.tip : (old?.from ?? tip)) as string;
  const works: (Work & { carrier?: string })[] = [work, ...(old ? landings.slice(index + 1) : [])];
  for (const each of works) {
    const replaced = old && each !== work ? presentObjects(repo, [old.submitted, old.carrier]) : [];
    // Where the submitted commit has been collected, the one that carries it serves as well.
    const [source = each.submitted] = each.carrier ? presentObjects(repo, [each.submitted, each.carrier]) : [];
    const plan = planLanding(repo, to, { item: each.item, submitted: source }, { trunkTips: trunk.tips, replaced });
    const { item, attempt, submitted } = each;
    stack.push({
      item,
      attempt,
      submitted,
      from: to,
      carrier: plan.carrier,
      how: plan.how,
      onto: INTEGRATION_BRANCH,
      at: now(),
    });
    to = plan.to;
  }
  requireNotCheckedOut(repo);
  const intended = saveIntegration(repo, {
    v: 1,
    tip,
    landings,
    intent: { item: work.item, from: found, to, landings: stack },
  });
  return finishIntent(repo, intended).landings.find(({ item }) => item === work.item) as Landing;
}

/** The commits that hold a landing's work. A later state of the branch counts, since a squash of it keeps no other. */
const holdersAt = ({ landings, tip }: Integration, index: number): string[] =>
  [
    landings[index]?.submitted,
    landings[index]?.carrier,
    ...landings.slice(index + 1).map(({ from }) => from),
    tip,
  ].filter((oid) => oid !== undefined);

/** A submitted commit, and those that this clone's records show to hold its work. */
export function holdersOf(repo: Repo, item: Item, submitted: string): string[] {
  const integration = readIntegration(repo);
  const index = integration.landings.findIndex((each) => each.item === item.id && each.submitted === submitted);
  if (index >= 0) return holdersAt(integration, index);
  const landed = readLanded(repo, item);
  return landed?.submitted === submitted && !landed.pending ? [submitted, landed.carrier] : [submitted];
}

/** Moves to the trunk the record of everything that the trunk now holds. */
export function settleIntegration(repo: Repo, trunk: Trunk, integration = readIntegration(repo)): Integration {
  if (integration.intent || integration.landings.length === 0) return integration;
  const { landings: all } = integration;
  const holders = all.map((_, index) => holdersAt(integration, index));
  const carriers = findCarriers(repo, [...new Set(holders.flat())], trunk.tips);
  const landings = all.filter(({ from: _, ...landing }, index) => {
    const carrier = holders[index]?.map((oid) => carriers.get(oid)).find(Boolean);
    if (carrier)
      saveLanded(repo, parseItem(landing.item), { ...landing, carrier, onto: trunk.name, how: 'merged', at: now() });
    return !carrier;
  });
  return landings.length === all.length ? integration : saveIntegration(repo, { ...integration, landings });
}

/** Carries out a stored intent, whether this process stored it or one that was killed. */
function finishIntent(repo: Repo, integration: Integration): Integration {
  const { intent } = integration;
  if (!intent) return integration;
  const { from, to, landings } = intent;
  const state = classify(repo, to);
  if (state.status !== 'held') {
    const untouched = state.status !== 'unreadable' && state.found === from;
    if (untouched) requireNotCheckedOut(repo);
    if (!untouched || !swapRefs(repo, [{ ref: `refs/heads/${INTEGRATION_BRANCH}`, from, to }])) {
      throw new Refusal(holdingBlocker(state).map((blocker) => ({ ...blocker, intended: { from, to } })));
    }
  }
  return saveIntegration(repo, { v: 1, tip: to, landings });
}

const classify = (repo: Repo, tip: string | undefined): Holding =>
  holds(repo, INTEGRATION_BRANCH, tip, [tip ?? `refs/heads/${INTEGRATION_BRANCH}`])[0] as Holding;

function requireNotCheckedOut(repo: Repo): void {
  requireNoRebase(repo, INTEGRATION_BRANCH, 'in-use');
  const path = listWorktrees(repo).find(({ branch }) => branch === INTEGRATION_BRANCH)?.path;
  if (!path) return;
  const message = `${INTEGRATION_BRANCH} is checked out at ${path}, so it cannot move.`;
  throw new Refusal({ reason: 'in-use', message, next: `git -C ${JSON.stringify(path)} switch --detach` });
}

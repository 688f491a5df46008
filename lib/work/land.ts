import { localShared, type Shared } from '../arbiter/shared.ts';
import { writeTrunk } from '../arbiter/write-trunk.ts';
import { type Attempt, actingAttempt, attemptsOf } from '../attempts/attempts.ts';
import { endAttempt } from '../attempts/end.ts';
import { cli } from '../base/cli.ts';
import type { Item } from '../base/items.ts';
import { EXIT, isRefusal, Refusal } from '../base/refusal.ts';
import { now } from '../base/time.ts';
import { itemKey, updateItem } from '../board/item-records.ts';
import { trySync } from '../board/sync.ts';
import { isAncestor, resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { advanceBranch } from '../git/worktrees.ts';
import { requireWritable } from '../git/writable.ts';
import { findCarriers } from '../landing/accept.ts';
import { landOnIntegration, settleIntegration, type Work } from '../landing/integration.ts';
import { acceptMerge } from '../landing/merged.ts';
import { planLanding } from '../landing/plan.ts';
import {
  forgetLanded,
  INTEGRATION_BRANCH,
  type Landing,
  readLanded,
  saveLanded,
  withLandings,
} from '../landing/records.ts';
import { openEntry } from '../ledger/files.ts';
import { hasTerminalFolder, isTerminal } from '../ledger/layout.ts';
import { heldByAnother, listLocks, releaseLock } from '../locks/locks.ts';
import { arbiterOf } from '../trunk/arbiter.ts';
import { readSharedToWrite } from './carry-locks.ts';

export interface LandOptions {
  onto?: string;
  /** The work has reached the trunk another way. Prove it and record it. */
  merged?: boolean;
  /** If the integration branch is gone, starts it again from the trunk and forgets what it held. */
  restart?: boolean;
  attempt?: string;
}

export interface Landed extends Landing {
  status: 'landed';
  trunk: string;
  /** Whether the item's lock is gone now. */
  released: boolean;
}

/** Lands what `complete` submitted, and records the commit that carries it. */
export async function land(
  repo: Repo,
  item: Item,
  { onto = INTEGRATION_BRANCH, merged, restart, attempt: id }: LandOptions = {},
): Promise<Landed> {
  requireWritable(repo);
  return withLandings(repo, async () => {
    const offline = (error: unknown) =>
      merged && isRefusal(error, 'arbiter-unreachable') ? localShared(repo) : Promise.reject(error);
    const shared = await readSharedToWrite(repo).catch(offline);
    const { trunk } = shared;
    const latest = attemptsOf(repo, item).at(-1);
    const acting = actingAttempt(repo, item, id);
    const attempt = (id || merged) && acting && acting.state !== 'review' ? acting : latest;
    const lock = listLocks(repo, shared).get(item.entry)?.oid;
    let landing: Landing;
    if (merged) landing = acceptMerge(repo, item, trunk, attempt);
    else {
      if (lock && lock !== attempt?.lock) throw await heldByAnother(repo, shared, item, lock);
      const work = submissionOf(repo, item, attempt, latest, shared);
      const carrier = findCarriers(repo, [work.submitted], trunk.tips).get(work.submitted);
      settleIntegration(repo, trunk);
      const old = readLanded(repo, item);
      if (
        old?.submitted === work.submitted &&
        old.onto === trunk.name &&
        findCarriers(repo, [old.carrier], trunk.published).get(old.carrier) === old.carrier
      ) {
        landing = saveLanded(repo, item, { ...old, pending: undefined });
      } else if (carrier && onto !== trunk.name)
        landing = saveLanded(repo, item, { ...work, carrier, onto: trunk.name, how: 'lands-nothing', at: now() });
      else
        landing =
          onto === INTEGRATION_BRANCH
            ? landOnIntegration(repo, trunk, work, { restart })
            : await landOnBranch(repo, item, shared, work, onto);
    }
    const onTrunk = landing.onto === trunk.name;
    if (onTrunk) settleIntegration(repo, localShared(repo).trunk);
    const released = onTrunk && !!attempt && (await finish(repo, item, shared, attempt, lock, landing));
    const { item: name, attempt: by, submitted, carrier, onto: branch, how, at } = landing;
    return {
      status: 'landed',
      item: name,
      attempt: by,
      submitted,
      carrier,
      onto: branch,
      how,
      at,
      trunk: trunk.name,
      released,
    };
  });
}

function submissionOf(
  repo: Repo,
  item: Item,
  attempt: Attempt | undefined,
  latest: Attempt | undefined,
  { trunk }: Shared,
): Work {
  if (attempt && attempt.id !== latest?.id) {
    const message = `${item.id} has since gone to the attempt ${latest?.id}.`;
    throw new Refusal(
      { reason: 'held', message, next: cli('status'), recorded: attempt.id, found: latest?.id },
      EXIT.held,
    );
  }
  if (!attempt?.submitted) {
    throw new Refusal({
      reason: 'not-submitted',
      message: `Nothing is submitted for ${item.id} in this clone.`,
      next: cli(`complete ${item.id}`),
    });
  }
  const { submitted } = attempt;
  const resting = trunk.tip && openEntry(repo, item, trunk.tip).files.find(({ folder }) => isTerminal(folder));
  if (resting && readLanded(repo, item)?.submitted !== submitted && !findCarriers(repo, [submitted], trunk.tips).size) {
    const message = `${item.id} is already in ${resting.folder} on ${trunk.name}, without this submission.`;
    throw new Refusal({ reason: 'finished', message, next: cli(`land ${item.id} --merged`), found: resting.folder });
  }
  return { item: item.id, attempt: attempt.id, submitted };
}

/** The trunk, or any other branch that people also move. The record is stored as pending before the branch moves. */
async function landOnBranch(repo: Repo, item: Item, shared: Shared, work: Work, onto: string): Promise<Landing> {
  let landing!: Landing;
  const build = (tip: string) => {
    const { to, carrier, how } = planLanding(repo, tip, work, { trunkTips: shared.trunk.tips });
    landing = saveLanded(repo, item, { ...work, carrier, how, onto, at: now(), pending: true });
    return to === tip ? undefined : to;
  };
  if (onto === shared.trunk.name) {
    const write = await writeTrunk(repo, shared, build);
    if (write.status === 'unwritable') {
      forgetLanded(repo, item);
      const message = `${onto} cannot be written: ${write.why.replace(/\.$/, '')}. Open a pull request for the work, or land it on ${INTEGRATION_BRANCH}.`;
      throw new Refusal({ reason: 'trunk-unwritable', message, next: cli(`land ${item.id}`) });
    }
  } else {
    const tip = resolveCommit(repo, `refs/heads/${onto}`);
    if (!tip)
      throw new Refusal({ reason: 'branch-missing', message: `There is no branch ${onto}.`, next: 'git branch' });
    const old = readLanded(repo, item);
    if (old?.submitted === work.submitted && old.onto === onto && isAncestor(repo, old.carrier, tip))
      return saveLanded(repo, item, { ...old, pending: undefined });
    const to = build(tip);
    if (to && !advanceBranch(repo, onto, tip, to))
      throw new Refusal({ reason: 'tip-moved', message: `${onto} has just moved. Run this again.`, recorded: tip });
  }
  return saveLanded(repo, item, { ...landing, pending: undefined });
}

/** Work that others cannot yet see on the trunk, or not in a terminal folder, would be built again. So its lock stays. */
async function finish(
  repo: Repo,
  item: Item,
  shared: Shared,
  attempt: Attempt,
  lock: string | undefined,
  { submitted, carrier }: Landing,
): Promise<boolean> {
  if (lock && lock !== attempt.lock) return false;
  const { published } = localShared(repo).trunk;
  const isSeen = hasTerminalFolder(item)
    ? published.some((tip) => openEntry(repo, item, tip).files.some(({ folder }) => isTerminal(folder)))
    : findCarriers(repo, [submitted, carrier], published).size > 0;
  if (!isSeen || (!shared.remote && arbiterOf(repo))) return false;
  updateItem(repo, item, { closed: true, resume: false, submission: undefined });
  await trySync(repo, [itemKey(item)]);
  if (lock) await releaseLock(repo, shared, item, lock);
  if (attempt.state !== 'ended') endAttempt(repo, attempt, 'finished');
  return true;
}

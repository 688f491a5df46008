import { hostname } from 'node:os';
import { join } from 'node:path';
import { arbiterRefused, LOCK_REF, listArbiter } from '../arbiter/remote.ts';
import { swapShared } from '../arbiter/shared.ts';
import {
  type Attempt,
  attemptFile,
  attemptsAt,
  bindCheckout,
  listAttempts,
  saveAttempt,
} from '../attempts/attempts.ts';
import { endAttempt, forgetUnfinished } from '../attempts/end.ts';
import { cli } from '../base/cli.ts';
import { quietly, removeFile } from '../base/files.ts';
import { randomId } from '../base/ids.ts';
import { type Item, itemOf } from '../base/items.ts';
import { withMutex } from '../base/mutex.ts';
import { type Blocker, Refusal } from '../base/refusal.ts';
import { now } from '../base/time.ts';
import { resolveCommit } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { requireWritable } from '../git/writable.ts';
import { readIntegration } from '../landing/records.ts';
import { gatesOf } from '../ledger/gates.ts';
import { heldByAnother, lockRef, releaseLock, writeLockCommit } from '../locks/locks.ts';
import { noteClaim } from '../sessions/claims.ts';
import { whoCalls } from '../sessions/sessions.ts';
import { pinTrunk } from '../trunk/trunk.ts';
import { chooseBranch, localBranches } from './branches.ts';
import { type Inheritance, inheritance } from './brief.ts';
import { followNewArbiter } from './carry-locks.ts';
import { prepareCheckout, type Where } from './checkout.ts';
import { readStanding, type Standing } from './standing.ts';
import { sweepStanding } from './sweep.ts';

export interface ClaimOptions {
  worktree?: Where;
  /** Starts on a new branch, and supersedes the item's earlier attempts. */
  fresh?: boolean;
  /** Lets a person take an item marked `humanOnly`. */
  human?: boolean;
  /** Takes an issue only while it waits for another attempt. */
  onlyResumable?: boolean;
}

export interface Claimed extends Inheritance {
  status: 'claimed';
  item: string;
  attempt: string;
  branch: string;
  checkout: string;
  base: string;
  startedAt: string;
  continued: boolean;
}

/** Takes an item's lock and starts an attempt on its work branch. Of all who try at once, exactly one wins. */
export function claim(repo: Repo, item: Item, options: ClaimOptions = {}): Promise<Claimed> {
  requireWritable(repo);
  // Under the mutex, an unfinished claim on record can only be one that was killed.
  return withMutex(join(repo.stateDir, 'claiming', item.entry), async () => {
    const [id, startedAt] = [`${item.entry}.${randomId(8)}`, now()];
    const bid = { id, startedAt, lock: '' };
    const meanwhile = () => {
      bid.lock = writeLockCommit(repo, item, { since: startedAt, attempt: id, host: hostname(), nonce: randomId(24) });
    };
    const before = await readStanding(repo, { meanwhile });
    await sweepStanding(repo, before).catch(() => {});
    const earlier = listAttempts(repo, (entry) => entry === item.entry);
    const locked = await takeLock(repo, before, item, bid, earlier, options);
    try {
      const local = async () => localBranches(repo, item);
      const [after, branches] = await Promise.all([standingAfter(repo, before), local()]);
      const claimed = await begin(repo, { ...after, branches }, item, locked, earlier, options);
      await followNewArbiter(repo, before.shared, locked);
      return claimed;
    } catch (error) {
      // If the lock cannot be given back either, the record stays, and repeating the claim finishes it.
      await releaseLock(repo, before.shared, item, locked.lock as string).then(
        () => removeFile(attemptFile(repo, locked.id)),
        () => {},
      );
      throw error;
    }
  });
}

async function takeLock(
  repo: Repo,
  standing: Standing,
  item: Item,
  bid: { id: string; startedAt: string; lock: string },
  earlier: Attempt[],
  options: ClaimOptions,
): Promise<Attempt> {
  const { shared, locks } = standing;
  const held = locks.get(item.entry)?.oid;
  const holder = held ? earlier.find(({ lock }) => lock === held) : undefined;
  if (holder?.state === 'claiming') return holder;
  if (held && !(options.fresh && holder && isCorrectable(repo, holder)))
    throw await heldByAnother(repo, shared, item, held);
  requireOpen(repo, standing, item, options);

  const { id, startedAt, lock } = bid;
  const base = shared.trunk.tip as string;
  const attempt = saveAttempt(repo, {
    v: 1,
    id,
    item: item.id,
    branch: '',
    base,
    from: base,
    startedAt,
    checkout: '',
    lock,
    state: 'claiming',
  });
  const [outcome] = await swapShared(repo, shared, [{ ref: lockRef(shared, item), from: held, to: lock }]);
  if (outcome?.status === 'done') return attempt;
  removeFile(attemptFile(repo, id));
  if (outcome?.status === 'refused') throw arbiterRefused(shared.remote ?? '', `the lock for ${item.id}`, outcome.why);
  if (outcome?.found) throw await heldByAnother(repo, shared, item, outcome.found);
  return takeLock(repo, await readStanding(repo), item, bid, earlier, options);
}

/** A correction takes over the lock of work that this clone has submitted, here or onto the integration branch. */
const isCorrectable = (repo: Repo, { id, state }: Attempt): boolean =>
  state === 'submitted' &&
  (attemptsAt(repo).some((each) => each.id === id) ||
    readIntegration(repo).landings.some(({ attempt }) => attempt === id));

/** Someone may have finished or bounced the item between the first look and the lock. */
async function standingAfter(repo: Repo, before: Standing): Promise<Standing> {
  const { remote, remoteRefs } = before.shared;
  if (!remote) return readStanding(repo);
  const listing = await listArbiter(repo, remote);
  const isSame = [...listing.refs].every(([ref, oid]) => LOCK_REF.test(ref) || remoteRefs?.get(ref) === oid);
  return isSame ? before : readStanding(repo, { listing });
}

async function begin(
  repo: Repo,
  standing: Standing & { branches: Map<string, string> },
  item: Item,
  locked: Attempt,
  earlier: Attempt[],
  options: ClaimOptions,
): Promise<Claimed> {
  const { shared } = standing;
  requireOpen(repo, standing, item, options);
  // The main checkout's branch is about to stop being a witness.
  pinTrunk(repo, shared.trunk);
  const start = await chooseBranch(repo, shared, item, standing.branches, {
    earlier,
    fresh: options.fresh,
    chosen: locked.branch,
  });
  const { branch, base, pushed } = start;
  const planned = saveAttempt(repo, { ...locked, branch, base, pushed });
  const checkout = await prepareCheckout(repo, planned, start, options.worktree);
  const from = start.local ? (resolveCommit(checkout, 'HEAD') as string) : start.tip;
  const attempt: Attempt = { ...planned, from, checkout: checkout.cwd, state: 'active' };
  const inherited = inheritance(
    repo,
    attempt,
    standing.board.answers(item),
    standing.ledger.entries.get(item.entry)?.files[0]?.applied ? shared.trunk.tip : undefined,
  );
  for (const old of earlier.filter(({ id }) => id !== attempt.id)) {
    if (old.state === 'claiming') removeFile(attemptFile(repo, old.id));
    else if (old.state === 'active' || old.state === 'submitted') endAttempt(repo, old, 'requeued');
  }
  forgetUnfinished(repo, (entry) => entry === item.entry);
  bindCheckout(checkout, attempt);
  saveAttempt(repo, attempt);
  const { id, startedAt } = attempt;
  if (checkout.gitDir !== repo.gitDir) quietly(() => noteClaim(repo, id));
  return {
    status: 'claimed',
    item: item.id,
    attempt: id,
    branch,
    checkout: checkout.cwd,
    base,
    startedAt,
    continued: from !== base,
    ...inherited,
  };
}

function requireOpen(
  repo: Repo,
  { shared, ledger, board, locks }: Standing,
  item: Item,
  { human, onlyResumable }: ClaimOptions,
): void {
  const isPerson = () => !whoCalls(repo).agent && whoCalls(repo).role === 'primary';
  const gates = gatesOf(item, ledger, board).filter(({ reason }) => !(reason === 'human-only' && human && isPerson()));
  if (!shared.trunk.tip)
    gates.unshift({
      reason: 'no-trunk',
      message: `${shared.trunk.name} has no commit yet, so work has nothing to start from.`,
    });
  if (onlyResumable && item.type === 'issue' && !board.record(item)?.resume) {
    gates.push({ reason: 'finished', message: `${item.id} no longer waits for an attempt.` });
  }
  if (gates.length) throw new Refusal([...gates, ...namesake(item, locks)]);
}

/** A bare slug means a task, which is easy to forget when it is the spec that is locked. */
export function namesake({ type, slug }: Item, locks: Map<string, unknown>): Blocker[] {
  const spec = itemOf('spec', slug);
  if (type !== 'task' || !locks.has(spec.entry)) return [];
  return [
    {
      reason: 'other-type-locked',
      message: `The task is not locked, but ${spec.id} is. Name that to mean the spec.`,
      next: cli('status'),
      found: spec.id,
    },
  ];
}

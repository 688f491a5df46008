import { join } from 'node:path';
import { withMutex } from '../base/mutex.ts';
import { isRefusal, Refusal } from '../base/refusal.ts';
import { sleep } from '../base/time.ts';
import { isAncestor, swapRefs } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { advanceBranch } from '../git/worktrees.ts';
import { FETCHED } from '../trunk/name.ts';
import { readTrunk, type Trunk } from '../trunk/trunk.ts';
import { pushSwaps } from './remote.ts';
import { localShared, readShared, type Shared } from './shared.ts';

export type TrunkWrite =
  { status: 'written'; commit: string } | { status: 'unchanged' } | { status: 'unwritable'; why: string };

/** Builds a commit on the trunk's tip, or gives undefined when there is nothing to do. It runs again on each retry. */
export type Build = (tip: string) => string | undefined;

const TRIES = 12;

/** Advances the trunk. A trunk that cannot be written is an outcome, since most real ones are like that. */
export async function writeTrunk(repo: Repo, shared: Shared, build: Build): Promise<TrunkWrite> {
  const { remote } = shared;
  if (!remote)
    return withMutex(join(repo.stateDir, 'trunk.mutex'), () => writeLocal(repo, localShared(repo).trunk, build));
  let { trunk, remoteRefs } = shared;
  for (let tries = 1; tries <= TRIES; tries++) {
    const ref = `refs/heads/${trunk.name}`;
    const tip = remoteRefs?.get(ref);
    if (!tip) return { status: 'unwritable', why: `${remote} has no branch ${trunk.name}` };
    const commit = build(tip);
    if (!commit) return { status: 'unchanged' };
    const [outcome] = await pushSwaps(repo, remote, [{ ref, from: tip, to: commit }]);
    if (outcome?.status === 'refused')
      return { status: 'unwritable', why: `${remote} refused the push: ${outcome.why}` };
    if (outcome?.status === 'done') {
      swapRefs(repo, [{ ref: `${FETCHED}heads/${trunk.name}`, from: tip, to: commit }]);
      return { status: 'written', commit };
    }
    await sleep(Math.random() * 40 * tries);
    ({ trunk, remoteRefs } = await readShared(repo));
    // Ours may have landed unacknowledged, with someone else's already on top.
    if (trunk.tip && isAncestor(repo, commit, trunk.tip)) return { status: 'written', commit };
  }
  throw new Refusal({ reason: 'trunk-busy', message: `${trunk.name} moved ${TRIES} times in a row. Run this again.` });
}

function writeLocal(repo: Repo, { name, tip, upstream }: Trunk, build: Build): TrunkWrite {
  if (!tip) return { status: 'unwritable', why: `${name} has no commit yet` };
  const commit = build(tip);
  if (!commit) return { status: 'unchanged' };
  if (upstream)
    return {
      status: 'unwritable',
      why: `${name} follows ${upstream.replace('refs/remotes/', '')} and no arbiter is named`,
    };
  try {
    if (advanceBranch(repo, name, tip, commit)) return { status: 'written', commit };
  } catch (error) {
    if (!isRefusal(error, 'checkout-busy')) throw error;
    if (readTrunk(repo).tip === tip) return { status: 'unwritable', why: error.blockers[0]?.message ?? '' };
  }
  return writeLocal(repo, readTrunk(repo), build);
}

import { currentBranch, listRefs, type Ref } from '../git/refs.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { unreadable } from '../records/json.ts';
import { cloneFacts } from './clone-facts.ts';
import { namedTrunk, SETTINGS_FILE } from './settings.ts';

/** Where copies of the arbiter's refs go, apart from our own, so that a prune never touches those. */
export const FETCHED = 'refs/turnkeeper-fetched/';

export const USUAL = ['main', 'master'];

export const refsOf = (name: string): [string, string] => [`refs/heads/${name}`, `refs/remotes/origin/${name}`];

export interface Naming {
  name: string;
  /** Who says so. A guess holds only until the main checkout changes branch, so writers record it. */
  by: 'settings' | 'refs' | 'guess';
}

/** Which branch is the trunk. `load` adds refs to those that are listed. */
export function nameTrunk(repo: Repo, refs: Map<string, Ref>, load: (names: string[]) => void): Naming {
  const named = namedTrunk(repo);
  if (named) return { name: named, by: 'settings' };
  const headOf = (remote: string | undefined) => {
    if (!remote) return undefined;
    load([`refs/remotes/${remote}/HEAD`]);
    const name = refs.get(`refs/remotes/${remote}/HEAD`)?.target.slice(`refs/remotes/${remote}/`.length);
    // No fetch updates a remote's HEAD, so it still says master after everyone has moved to main.
    const hasMoved =
      name === 'master' && !refs.has('refs/heads/master') && refs.get('refs/heads/main')?.upstream.endsWith('/main');
    return hasMoved ? 'main' : name;
  };
  const found =
    [...refs.keys()].find((name) => name.startsWith(FETCHED))?.slice(`${FETCHED}heads/`.length) || headOf('origin');
  if (found) return { name: found, by: 'refs' };
  const { onlyRemote, recordedTrunk } = cloneFacts(repo);
  if (recordedTrunk) load(refsOf(recordedTrunk));
  const isThere = (name = '') => refsOf(name).some((ref) => refs.has(ref));
  const [head, usual] = [headOf(onlyRemote), USUAL.find(isThere)];
  if (!head && usual && usual !== recordedTrunk && isThere(recordedTrunk))
    throw unreadable(
      'the trunk',
      `it was taken to be ${recordedTrunk}, and now there is ${usual} too. Name one as "trunk" in ${SETTINGS_FILE}`,
    );
  const known = head || usual;
  if (known) return { name: known, by: 'refs' };
  return recordedTrunk ? { name: recordedTrunk, by: 'refs' } : { name: guessTrunk(repo), by: 'guess' };
}

/** With no usual name and no word from a remote, a likely name will do, or else the main checkout's branch. */
export function guessTrunk(repo: Repo): string {
  const likely = [gitConfig(repo, 'init.defaultbranch') ?? [], 'trunk', 'develop'].flat();
  const there = listRefs(
    repo,
    likely.map((name) => `refs/heads/${name}`),
  );
  const found = likely.find((name) => there.has(`refs/heads/${name}`));
  if (found) return found;
  const current = currentBranch({ cwd: repo.commonDir, env: repo.env });
  return current && !/^(work|turnkeeper)\//.test(current) ? current : 'main';
}

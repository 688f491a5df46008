import { changedPaths, type History, mergeTrees, readHistory } from '../git/history.ts';
import { presentObjects, resolveObjects } from '../git/objects.ts';
import { commitsOnlyIn } from '../git/refs.ts';
import type { Repo } from '../git/repo.ts';
import { gitOrNo } from '../git/run.ts';

/**
 * Proves that `tips` hold the work of each head, and gives the commit that carries it. That is the head itself if it
 * was merged, and otherwise a commit to which merging the head would add nothing, as after a rebase or a squash.
 */
export function findCarriers(repo: Repo, heads: string[], tips: string[]): Map<string, string> {
  const carriers = new Map<string, string>();
  if (tips.length === 0) return carriers;
  let own: History;
  try {
    own = readHistory(repo, heads, tips);
  } catch (error) {
    const present = presentObjects(repo, heads);
    if (present.length < heads.length) return findCarriers(repo, present, tips);
    throw error;
  }
  const works = [...new Set(heads)].flatMap((head) => {
    if (own.below(head).size === 0) carriers.set(head, head);
    const base = carriers.has(head) ? undefined : forkPoint(repo, own, head, tips);
    return base ? [{ head, base }] : [];
  });
  const bases = [...new Set(works.map(({ base }) => base))];
  if (bases.length === 0) return carriers;

  const floor = bases.length > 1 ? gitOrNo(repo, ['merge-base', '--octopus', ...bases]) : bases[0];
  const since = readHistory(repo, tips, floor ? [floor] : []);
  if (since.commits.length === 0) return carriers;
  const comparisons = [
    ...since.commits.map((oid) => [oid, ...since.parents(oid).slice(0, 1)]),
    ...works.map(({ head, base }) => [head, base]),
  ];
  const paths = new Map(changedPaths(repo, comparisons).map((changed, index) => [comparisons[index]?.[0], changed]));
  const pairs = works.flatMap(({ head, base }) =>
    candidates(since, base, tips, (oid = head) => paths.get(oid) ?? []).map((oid): [string, string] => [oid, head]),
  );
  const trees = resolveObjects(
    repo,
    pairs.map(([oid]) => `${oid}^{tree}`),
  );
  for (const [index, { tree, conflicts }] of mergeTrees(repo, pairs).entries()) {
    const [oid, head] = pairs[index] as [string, string];
    if (!conflicts.length && tree === trees[index] && !carriers.has(head)) carriers.set(head, oid);
  }
  const missed = works.filter(({ head }) => !carriers.has(head));
  return new Map([...carriers, ...fromEachTip(repo, missed, tips)]);
}

/** Work that began on a local commit may have gone upstream in one squash with it, so each tip is also tried alone. */
function fromEachTip(repo: Repo, works: { head: string; base: string }[], tips: string[]): [string, string][] {
  return (works.length && tips.length > 1 ? tips : []).flatMap((tip) => {
    const unseen = commitsOnlyIn(
      repo,
      works.map(({ base }) => base),
      [tip],
    );
    const heads = works.filter(({ base }) => unseen.has(base)).map(({ head }) => head);
    return heads.length ? [...findCarriers(repo, heads, [tip])] : [];
  });
}

/** Where a head's own commits leave `tips`. Undefined for unrelated histories. */
export function forkPoint(repo: Repo, own: History, head: string, tips: string[]): string | undefined {
  const commits = own.below(head);
  const forks = new Set([...commits].flatMap(own.parents).filter((oid) => !commits.has(oid)));
  return forks.size > 1 ? gitOrNo(repo, ['merge-base', head, ...tips]) : [...forks][0];
}

/** The commits worth a trial merge, oldest first. A miss only keeps a worktree, so the search is bounded. */
function candidates(history: History, base: string, tips: string[], pathsOf: (oid?: string) => string[]): string[] {
  const wanted = new Set(pathsOf());
  const [after, untouched] = [new Set([base]), new Set(wanted)];
  const found: string[] = [];
  for (const oid of history.commits.toReversed()) {
    // Something older than the base could equal the head by chance, as when the work is a revert.
    if (!history.parents(oid).some((parent) => after.has(parent))) continue;
    after.add(oid);
    const touched = pathsOf(oid).filter((path) => wanted.has(path));
    for (const path of touched) untouched.delete(path);
    const likely = touched.length > 0 && found.length < (touched.length === pathsOf(oid).length ? 200 : 10);
    if (wanted.size && !untouched.size && (likely || tips.includes(oid))) found.push(oid);
  }
  return found;
}

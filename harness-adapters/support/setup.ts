import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { launcher } from '../../hooks/launcher.ts';
import { usageError } from '../../lib/base/refusal.ts';
import type { Repo } from '../../lib/git/repo.ts';
import type { Setup } from '../../lib/install/install.ts';
import { readInstall } from '../../lib/install/record.ts';
import type { Adapter } from './adapter.ts';
import { ADAPTERS } from './all.ts';

export const everyWiring = () => ADAPTERS.flatMap(({ wiring }) => [wiring(false), wiring(true)]);

export function wiredHarnesses(repo: Repo): Adapter[] {
  const { wiring = [], shared = [] } = readInstall(repo) ?? {};
  return ADAPTERS.filter(
    (adapter) => wiring.some(({ harness }) => harness === adapter.name) || shared.includes(adapter.wiring(true).path),
  );
}

/** The harnesses named, or else those detected, together with those that are wired already. */
export function chooseHarnesses(repo: Repo, lists: string[] | undefined): Adapter[] {
  const names = lists
    ?.flatMap((list) => list.toLowerCase().split(','))
    .map((name) => name.trim())
    .filter(Boolean);
  const known = ADAPTERS.map(({ name }) => name).sort();
  const unknown = names?.find((name) => ![...known, 'all', 'none'].includes(name));
  if (unknown) throw usageError(`There is no harness "${unknown}". Choose from ${known.join(', ')}, all or none.`);
  const { HOME, PATH = '' } = repo.env;
  const isDetected = ({ program, folder, name, wiring }: Adapter) =>
    [
      [repo.root, folder],
      [repo.root, wiring(true).path],
      [HOME, folder],
      [HOME, `.config/${name}`],
      ...PATH.split(':').map((dir) => [dir, program]),
    ].some(([top, path = '']) => top && existsSync(join(top, path)));
  const wired = wiredHarnesses(repo);
  return ADAPTERS.filter(
    (each) => wired.includes(each) || (names ? names.includes(each.name) || names.includes('all') : isDetected(each)),
  );
}

export function setupFor(harnesses: Adapter[], shared: boolean): Setup {
  const paths = [...new Set(everyWiring().map(({ path }) => path))];
  const dialects = ADAPTERS.flatMap(({ name, protocol }) => {
    const notice = (human: string) =>
      protocol?.write({ human }, 'stop', {}).includes(human) ? protocol.write({ human }, 'stop', {}) : '';
    return protocol ? { vias: [name, `${name}.shared`], notice, silence: protocol.silence } : [];
  });
  const folders = [...new Set(paths.map((path) => path.split('/')[0] as string))];
  const tools = [...new Set(ADAPTERS.flatMap(({ protocol }) => protocol?.questionTool ?? []))];
  return {
    wiring: harnesses.map(({ wiring }) => wiring(false)),
    shared: shared ? harnesses.map(({ wiring }) => wiring(true)) : undefined,
    paths,
    launcher: launcher(dialects, { folders, tools }),
  };
}

export const trustSteps = (
  harnesses: Adapter[],
  root: string,
  env: NodeJS.ProcessEnv,
): { harness: string; step: string }[] =>
  harnesses.flatMap(({ name, trust }) => [trust?.(root, env) ?? []].flat().map((step) => ({ harness: name, step })));

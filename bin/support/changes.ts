import type { Repo } from '../../lib/git/repo.ts';
import type { Change } from '../../lib/install/editor.ts';

/** What `init` or `uninstall` did. The files of our own folder are one line, since nobody needs to know them. */
export function describeChanges({ cwd, stateDir }: Repo, changes: Change[], dryRun = false): string {
  const rows = changes.map(({ action, path }) =>
    path.startsWith(`${stateDir}/`)
      ? `${action === 'remove' ? 'remove' : 'update'} the copy of turnkeeper in ${stateDir}`
      : `${action} ${path.replace(/(\.husky\/_)\/.*/, '$1')}`,
  );
  const lines = [...new Set(rows)].map((row) => `  ${row.replaceAll(`${cwd}/`, '')}`);
  return lines.length ? [dryRun ? 'Would change:' : 'Changed:', ...lines].join('\n') : 'Nothing to change.';
}

import { NOT_INSTALLED } from '../../lib/install/hook-line.ts';

/**
 * The file for a harness that loads us in its own process. A fault while loading would leave the session unguarded
 * without a word, or stop it from starting, so it is caught and reported once.
 */
export const pluginFile = (
  name: string,
  exported: string,
  directory: string,
): string => `// Made by turnkeeper init. It loads the copy in this clone's git folder, if there is one.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

${exported} async (host) => {
  let home;
  try {
    const cwd = ${directory};
    const common = execFileSync('git', ['rev-parse', '--git-common-dir'], { cwd, encoding: 'utf8', stdio: 'pipe' });
    home = resolve(cwd, \`\${common.trim()}/turnkeeper\`);
    return createRequire(\`\${home}/\`)('./runtime/plugins.cjs').${name}(host);
  } catch {
    try {
      if (home) mkdirSync(\`\${home}-hinted\`);
      if (home) console.error('${NOT_INSTALLED}');
    } catch {}
    return {};
  }
};
`;

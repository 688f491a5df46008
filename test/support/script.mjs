// Builds the project, then runs one TypeScript file, which Node 20 cannot do by itself.
import { spawnSync } from 'node:child_process';
import { build } from 'esbuild';
import '../../.build/build.mjs';

const [file, ...args] = process.argv.slice(2);
const outfile = 'node_modules/.cache/turnkeeper-script.mjs';
await build({
  entryPoints: [file],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
  banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  alias: { vitest: './test/support/outside.ts' },
  define: { VERSION: '"test"', BUILD: '"test"' },
});
process.exitCode = spawnSync(process.execPath, [outfile, ...args], { stdio: 'inherit' }).status ?? 1;

import { createHash } from 'node:crypto';
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { build } from 'esbuild';

const { version, bin } = JSON.parse(readFileSync('package.json', 'utf8'));
const commands = readdirSync('bin').flatMap((file) => (file.endsWith('.ts') ? [file.slice(0, -3)] : []));

/** Each of these costs more to load than a whole hook, so it gets a file of its own, which is read on first use. */
const HEAVY = ['zx', 'simple-git'];
/** So do the hooks that an ordinary turn end or commit does not need. */
const APART = [
  'pre-tool',
  'session-start',
  'worker',
  'git/staged',
  'git/pre-push',
  'git/post-merge',
  'git/post-checkout',
];
const partName = (/** @type {string} */ path) => `part-${basename(path, '.ts')}`;

/** @type {import('esbuild').Plugin} */
const trim = {
  name: 'trim',
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${HEAVY.join('|')})$`) }, ({ path, kind }) =>
      kind === 'entry-point' ? undefined : { path: `./vendor-${path}.cjs`, external: true },
    );
    bundler.onResolve({ filter: /^\.\/[\w-]+\.ts$/ }, ({ path, kind, resolveDir }) =>
      kind === 'dynamic-import' && APART.some((name) => resolve(resolveDir, path) === resolve(`hooks/${name}.ts`))
        ? { path: `./${partName(path)}.cjs`, external: true }
        : undefined,
    );
    // gray-matter's own engines parse YAML and evaluate JavaScript. Neither may ship.
    bundler.onLoad({ filter: /gray-matter.lib.engines\.js$/ }, () => ({ contents: 'module.exports = {}' }));
  },
};

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');

const hash = createHash('sha256')
  .update(version)
  .update(readFileSync('.build/build.mjs'))
  .update(readFileSync('package-lock.json'));
for (const top of ['bin', 'hooks', 'harness-adapters', 'lib']) {
  const files = readdirSync(top, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  for (const file of files.sort()) hash.update(readFileSync(`${top}/${file}`));
}

// husky finds its shell script beside its own code, so it is copied whole.
for (const file of ['bin.js', 'index.js', 'husky', 'package.json', 'LICENSE'])
  cpSync(`node_modules/husky/${file}`, `dist/husky/${file}`);

const entries = {
  turnkeeper: 'bin/support/turnkeeper.ts',
  index: 'lib/index.ts',
  'agent-hook': 'harness-adapters/support/main.ts',
  plugins: 'harness-adapters/support/plugins.ts',
  'git-hook': 'hooks/git/main.ts',
  ...Object.fromEntries(APART.map((name) => [partName(name), `hooks/${name}.ts`])),
  ...Object.fromEntries(commands.map((name) => [`command-${name}`, `bin/${name}.ts`])),
};

await build({
  entryPoints: {
    ...entries,
    ...Object.fromEntries(HEAVY.map((name) => [`vendor-${name}`, name])),
  },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  mainFields: ['module', 'main'],
  minifySyntax: true,
  minifyWhitespace: true,
  minifyIdentifiers: !process.env.KEEP_NAMES,
  // A real import() would start Node's module loader, which the hot paths never otherwise need.
  supported: { 'dynamic-import': false },
  define: {
    VERSION: JSON.stringify(version),
    COMMANDS: JSON.stringify(commands),
    BUILD: JSON.stringify(hash.digest('hex').slice(0, 12)),
  },
  plugins: [trim],
  logLevel: 'warning',
});

// esbuild leaves regular expressions unescaped. Plain ASCII is read without decoding, and takes half the memory.
for (const file of readdirSync('dist').filter((name) => name.endsWith('.cjs'))) {
  const escaped = (/** @type {string} */ char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(`dist/${file}`, readFileSync(`dist/${file}`, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}

for (const [name, file] of Object.entries(bin)) {
  const command = name.split('-')[1];
  if (command) {
    writeFileSync(
      file,
      `#!/usr/bin/env node\nprocess.argv.splice(2, 0, '${command}');\nrequire('./turnkeeper.cjs');\n`,
    );
  }
  chmodSync(file, 0o755);
}

import { createHash } from 'node:crypto';
import { closeSync, existsSync, lstatSync, openSync, readdirSync, readlinkSync, readSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quietly } from '../base/files.ts';

/** What a build, a package manager or a tool makes again. `*` stands for any part of a name. */
export const REBUILDABLE =
  `node_modules bower_components .pnpm-store .yarn/cache .venv venv .tox .nox __pycache__ *.pyc *.egg-info
  .pytest_cache .mypy_cache .ruff_cache .hypothesis htmlcov .coverage target dist build _build .build .gradle .dart_tool
  .next .nuxt .svelte-kit .turbo .vite .parcel-cache .cache .nyc_output coverage .eslintcache *.tsbuildinfo *.o *.class
  zig-cache .zig-cache zig-out .stack-work dist-newstyle .DS_Store Thumbs.db .husky/_ .turnkeeper/outbox/.gitignore
  .opencode/.gitignore .opencode/package.json .opencode/package-lock.json .opencode/bun.lock`.split(/\s+/);

export interface Ignored {
  /** Files that exist nowhere else, as far as we can tell. */
  files: string[];
  /** Repositories inside ignored folders. */
  nested: string[];
}

export interface Rules {
  root: string;
  /** The main checkout. A file that is the same there is not lost. */
  main: string | undefined;
  rebuildable: string[];
  isOurs(path: string): boolean;
}

/** Sorts out the ignored paths that git listed. A folder stands for all that is in it. */
export function sortIgnored(paths: string[], { root, main, rebuildable, isOurs }: Rules): Ignored {
  const patterns = rebuildable.map((name) =>
    name
      .replace(/^\/|\/$/g, '')
      .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
      .replaceAll('*', '[^/]*'),
  );
  const isRebuildable = new RegExp(`(^|/)(${patterns.join('|')})$`);
  // A script called `build` is not what a build makes.
  const isNamesake = (path: string) =>
    !basename(path).includes('.') && REBUILDABLE.includes(basename(path)) && lstatSync(join(root, path)).isFile();
  const found: Ignored = { files: [], nested: [] };
  // Inside a rebuildable folder only a repository matters, and tools put those near the top.
  const visit = (path: string, depthLeft?: number): void => {
    const depth = depthLeft ?? (isRebuildable.test(path) ? 2 : undefined);
    if (lstatSync(join(root, path)).isDirectory()) {
      if (existsSync(join(root, path, '.git'))) return void found.nested.push(path);
      for (const entry of depth === 0 ? [] : readdirSync(join(root, path), { withFileTypes: true })) {
        if (depth === undefined || entry.isDirectory()) visit(`${path}/${entry.name}`, depth && depth - 1);
      }
    } else if ((depth === undefined || isNamesake(path)) && !isOurs(path) && !(main && hasCopy(root, main, path)))
      found.files.push(path);
  };
  for (const path of paths) visit(path.replace(/\/$/, ''));
  return found;
}

/** Names one state of a checkout's head and of these files' contents. */
export function approvalToken(root: string, head: string, files: string[]): string {
  const hash = createHash('sha256').update(`${root}\0${head}`);
  for (const path of files.toSorted()) hash.update(`\0${path}\0${digest(join(root, path))}`);
  return hash.digest('hex').slice(0, 16);
}

function hasCopy(root: string, main: string, path: string): boolean {
  const [file, copy] = [join(root, path), join(main, path)];
  // Through a linked folder, the copy may be the file itself.
  const isApart = () => !`${realpathSync(dirname(copy))}/`.startsWith(`${realpathSync(root)}/`);
  return !!quietly(() => lstatSync(file).size === lstatSync(copy).size && isApart() && digest(file) === digest(copy));
}

function digest(path: string): string {
  const stat = lstatSync(path);
  if (!stat.isFile()) return stat.isSymbolicLink() ? `link ${readlinkSync(path)}` : 'special';
  const [hash, buffer, descriptor] = [createHash('sha256'), Buffer.allocUnsafe(1 << 20), openSync(path, 'r')];
  for (let size = readSync(descriptor, buffer); size; size = readSync(descriptor, buffer))
    hash.update(buffer.subarray(0, size));
  closeSync(descriptor);
  return hash.digest('hex');
}

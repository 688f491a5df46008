import { accessSync, constants, readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { quietly, writeAtomic } from '../../lib/base/files.ts';

const loaded = new Map<string, unknown>();

/**
 * Loads one of the bundles that lie beside this one. Compiling takes longer than a hook's own work, so what V8 has
 * compiled by the end of a first run is kept for the next. Each `use` runs other code, and gets its own copy.
 */
export function load<Exports>(name: string, use = ''): Exports {
  if (loaded.has(name)) return loaded.get(name) as Exports;
  const filename = `${__dirname}/${name}.cjs`;
  const cache = `${__dirname}/${name}.${use.replace(/\W/g, '')}.${BUILD}.${process.version}.${process.arch}.cache`;
  const cachedData = quietly(() => readFileSync(cache));
  const source = readFileSync(filename, 'latin1');
  const script = new Script(`(function (module, exports, require, __dirname, __filename) {${source}\n})`, {
    filename,
    cachedData,
  });
  if (!cachedData || script.cachedDataRejected) {
    // In a folder that is read-only, the program is only slower.
    process.once('exit', () =>
      quietly(() => accessSync(__dirname, constants.W_OK) ?? writeAtomic(cache, script.createCachedData())),
    );
  }
  const bundle = { exports: {} };
  const sibling = (id: string) => (id.startsWith('./') ? load(id.slice(2, -'.cjs'.length)) : module.require(id));
  script.runInThisContext()(bundle, bundle.exports, sibling, __dirname, filename);
  loaded.set(name, bundle.exports);
  return bundle.exports as Exports;
}

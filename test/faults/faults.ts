import { execFileSync } from 'node:child_process';
import { killedAfter } from '../support/crash.ts';
import { goOffline, goOnline, refusePushes } from '../support/fixtures.ts';
import { CLI } from '../support/scratch.ts';

const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** A file size limit of zero fails every write, as a full disk does, and needs no privileges. */
export function onFullDisk(folder, program, args, options) {
  const shim = folder.beside('full').write({ git: `#!/bin/sh\ntrap '' XFSZ\nexec "${GIT}" "$@"\n` }, 0o755);
  const script = `trap '' XFSZ; ulimit -f 0; exec "$@"`;
  return folder
    .withEnv({ PATH: `${shim.path}:${folder.env.PATH}` })
    .run('/bin/sh', ['-c', script, 'sh', program, ...args], options);
}

/** The disk fills up under git, from its call number `call` on. */
function fillingUp(folder, call, args) {
  const shim = folder.beside('filling');
  const script = `#!/bin/sh
[ -n "$INSIDE_GIT" ] || { echo >> "${shim.path}/count"; [ $(wc -l < "${shim.path}/count") -lt ${call} ] || ulimit -f 0; }
trap '' XFSZ
INSIDE_GIT=1 exec "${GIT}" "$@"
`;
  shim.write({ count: '', git: script }, 0o755);
  return folder.withEnv({ PATH: `${shim.path}:${folder.env.PATH}` }).tk(...args);
}

function during(begin, end, action) {
  begin();
  const result = action();
  end();
  return result;
}

/** Each runs a command in a folder while something goes wrong. */
export const FAULTS = {
  none: ({ folder, args }) => folder.tk(...args),
  kill: ({ folder, args, call }) => killedAfter(folder, call, args),
  'full disk': ({ folder, args }) => onFullDisk(folder, process.execPath, [CLI, ...args]),
  'disk fills up': ({ folder, args, call }) => fillingUp(folder, call, args),
  unreachable: ({ folder, args, clone }) =>
    during(
      () => goOffline(clone),
      () => goOnline(clone),
      () => folder.tk(...args),
    ),
  refusing: ({ folder, args, arbiter }) =>
    during(
      () => refusePushes(arbiter, '*'),
      () => arbiter.write({ 'hooks/update': null }),
      () => folder.tk(...args),
    ),
};

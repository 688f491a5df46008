import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { CLI } from './scratch.ts';

const REAL_GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** The same folder with the real git behind a wrapper. `after` is shell that runs after each call, numbered `$n`. */
export function watchingGit(folder, after) {
  const shim = folder.beside('shim');
  const script = `#!/bin/sh
[ -n "$INSIDE_GIT" ] && exec "${REAL_GIT}" "$@"
INSIDE_GIT=1 "${REAL_GIT}" "$@"; code=$?
n=$(($(cat "${shim.path}/count") + 1)); echo $n > "${shim.path}/count"
${after}
exit $code
`;
  shim.write({ count: '0', git: script }, 0o755);
  const watched = folder.withEnv({ PATH: `${join(shim.path)}:${folder.env.PATH}` });
  return Object.assign(watched, { gitCalls: () => Number(shim.read('count')) });
}

/** Runs a command, and kills it once its git call number `call` has ended. */
export const killedAfter = (folder, call, args) =>
  watchingGit(folder, `[ $n = ${call} ] && kill -9 $VICTIM`).run('/bin/sh', [
    '-c',
    'VICTIM=$$ exec "$@"',
    'sh',
    process.execPath,
    CLI,
    ...args,
  ]);

/**
 * Kills a command after its first git call, then its second, and so on until it survives.
 * `prepare` gives a fresh `{ folder, args }` each time, and `check` gets it back after the kill.
 */
export async function killAfterEachGitCall(prepare, check) {
  for (let call = 1; ; call++) {
    const scene = prepare();
    const { signal } = killedAfter(scene.folder, call, scene.args);
    if (signal !== 'SIGKILL') return call - 1;
    await check(scene, call);
  }
}

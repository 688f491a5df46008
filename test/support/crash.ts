import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CLI } from './scratch.ts';

const REAL_GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** The same folder with the real git behind a wrapper. `after` is shell that runs after each call, numbered `$n`. */
export function watchingGit(folder, after) {
  const shim = folder.beside('shim');
  const calls = mkdtempSync(join(folder.top, 'calls-'));
  const script = `#!/bin/sh
[ -n "$INSIDE_GIT" ] && exec "${REAL_GIT}" "$@"
INSIDE_GIT=1 "${REAL_GIT}" "$@"; code=$?
# Calls can end at the same moment, so each takes its number by making a file that no other can make.
set -C; n=1; until true 2>&- >"${calls}/$n"; do n=$((n + 1)); done; set +C
${after}
exit $code
`;
  shim.write({ git: script }, 0o755);
  const watched = folder.withEnv({ PATH: `${shim.path}:${folder.env.PATH}` });
  return Object.assign(watched, { gitCalls: () => readdirSync(calls).length });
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

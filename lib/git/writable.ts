import { mkdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from '../base/cli.ts';
import { quietly } from '../base/files.ts';
import { randomId } from '../base/ids.ts';
import { errorCode, Refusal } from '../base/refusal.ts';
import type { Repo } from './repo.ts';

/** Whether this process is kept from writing to the repository. Only a real write tells, under some sandboxes. */
export function isSandboxed({ stateDir }: Repo): boolean {
  const probe = join(stateDir, `${randomId()}.tmp`);
  try {
    mkdirSync(stateDir, { recursive: true });
    writeFileSync(probe, '');
    quietly(() => unlinkSync(probe));
    return false;
  } catch (error) {
    return (
      ['EROFS', 'EACCES', 'EPERM'].includes(errorCode(error) ?? '') || /^ENOENT.*mkdir/.test((error as Error).message)
    );
  }
}

export function requireWritable(repo: Repo): void {
  if (!isSandboxed(repo)) return;
  const message = `${repo.commonDir} is read-only here, as in an agent's sandbox. ask, wait, handoff write and complete still work. For this command, ask the human to run it outside the sandbox.`;
  throw new Refusal({ reason: 'read-only', message, next: cli('ask --help') });
}

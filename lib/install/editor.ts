import { mkdirSync, readFileSync, realpathSync, renameSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { quietly, unlessMissing, writeAtomic } from '../base/files.ts';

export interface Change {
  action: 'create' | 'update' | 'remove' | 'move' | 'run' | 'leave';
  path: string;
}

/** Makes changes and lists them. It leaves alone whatever is already right, and in a dry run it only lists. */
export class Editor {
  readonly changes: Change[] = [];
  readonly dryRun: boolean;

  constructor(dryRun = false) {
    this.dryRun = dryRun;
  }

  /** Null removes the file. An existing file keeps its mode unless one is given, and a link stays a link. */
  write(path: string, content: string | Buffer | null, mode?: number): void {
    const old = unlessMissing(() => readFileSync(path));
    const oldMode = old && statSync(path).mode & 0o777;
    if (content === null) {
      if (old) this.step('remove', path, () => this.remove(path));
    } else if (!old?.equals(Buffer.from(content)) || (mode && !(oldMode && oldMode & 0o100))) {
      this.step(old ? 'update' : 'create', path, () =>
        writeAtomic(old ? realpathSync(path) : path, content, mode ?? oldMode),
      );
    }
  }

  move(from: string, to: string): void {
    this.step('move', `${from} to ${to}`, () => {
      mkdirSync(dirname(to), { recursive: true });
      renameSync(from, to);
    });
  }

  step(action: Change['action'], path: string, apply: () => unknown): void {
    this.changes.push({ action, path });
    if (!this.dryRun) apply();
  }

  private remove(path: string): void {
    rmSync(path);
    // Only an empty folder goes.
    quietly(() => [dirname(path), dirname(dirname(path))].map((folder) => rmdirSync(folder)));
  }
}

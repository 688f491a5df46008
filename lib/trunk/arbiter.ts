import { gitConfig, type Repo } from '../git/repo.ts';

export const ARBITER = 'turnkeeper.arbiter';

/** The remote that settles races for this clone. Only git's local settings can name one. */
export const arbiterOf = (repo: Repo): string | undefined => gitConfig(repo, ARBITER) || undefined;

export { type Blocker, Refusal } from './base/refusal.ts';
export { openRepo, type Repo } from './git/repo.ts';

// The public API. Every function takes an opened repository, gives an object with a `status`, and throws `Refusal`
// when it declines. docs/recipes.md has an example.

export { readAttention } from './attention/attention.ts';
export { type Recorded, recordVisible } from './attention/deliver.ts';
export { describeAttention } from './attention/describe.ts';
export type {
  Attention,
  AttentionItem,
  DecisionItem,
  PromptItem,
  SuspiciousItem,
  WaitItem,
} from './attention/items.ts';
export { type Idleness, readIdleness, surveyAttention } from './attention/survey.ts';
export { type WatchEvent, watchAttention } from './attention/watch.ts';
export { type Item, parseItem } from './base/items.ts';
export { type Blocker, Refusal, type Unreadable } from './base/refusal.ts';
export type { Briefing } from './board/briefing.ts';
export { type Cleaned, type CleanupOptions, cleanup, cleanupAll } from './cleanup/cleanup.ts';
export { openRepo, type Repo } from './git/repo.ts';
export { guard, type Intent, type Judged } from './guard/guard.ts';
export { type Checked, checkHandoff, findRound, type Round, type Whose } from './handoff/check.ts';
export { type Shown, showHandoff } from './handoff/show.ts';
export { type Ran, type RunOptions, run } from './runner/run.ts';
export { answer } from './work/answer.ts';
export { type Asked, ask, endWait, type Waiting, wait } from './work/ask.ts';
export { awaitDecision } from './work/await-answer.ts';
export { type Bounced, bounce } from './work/bounce.ts';
export { type Claimed, type ClaimOptions, claim } from './work/claim.ts';
export { type Completed, type CompleteOptions, complete } from './work/complete.ts';
export { type HandedOff, handOff, seal } from './work/handoff.ts';
export { addItem, cancelItem, type Listed, listItems, type NewItem, promoteItem } from './work/items.ts';
export { type Landed, type LandOptions, land } from './work/land.ts';
export { type Released, release, requeue } from './work/release.ts';
export type { Answered, Reply } from './work/reply.ts';
export { claimReview } from './work/review.ts';
export { readWorkStatus, type WorkStatus } from './work/status.ts';
export { type Swept, sweep } from './work/sweep.ts';
export { sync } from './work/sync.ts';

import { readText, writeAtomic } from '../lib/base/files.ts';
import { LIMITS } from '../lib/base/limits.ts';
import type { Repo } from '../lib/git/repo.ts';
import { clearPrompt, promptId, recordPrompt } from '../lib/sessions/prompts.ts';
import { readSession, saveSession, sessionFile } from '../lib/sessions/sessions.ts';
import type { Hook, Origin, Verdict } from './event.ts';

// Moments at which we only take note of something. None of them blocks, or adds tokens.

export const question: Hook<'question'> = (repo, { session, text }) => {
  recordPrompt(repo, session, text);
  return {};
};

export const noLongerWaiting = (repo: Repo, { session }: Origin): Verdict => {
  clearPrompt(repo, promptId(session));
  return {};
};

/** Kept until the turn's end reads it. */
export const reply: Hook<'reply'> = (repo, { session, text }) => {
  const path = sessionFile(repo, session, 'reply');
  writeAtomic(path, `${readText(path) ?? ''}\n\n${text}`.slice(-LIMITS.reply));
  return {};
};

export const compacting: Hook<'compacting'> = (repo, { session, role }) => {
  saveSession(repo, session, { ...readSession(repo, session, role), compacted: true });
  return {};
};

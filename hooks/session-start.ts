import { activeAttempt, itemOfAttempt } from '../lib/attempts/attempts.ts';
import { briefLine, describeCounts, describeUnreadable } from '../lib/attention/describe.ts';
import { type Attention, itemsOf } from '../lib/attention/items.ts';
import type { Role } from '../lib/base/caller.ts';
import { askCommand, cli } from '../lib/base/cli.ts';
import { quietly } from '../lib/base/files.ts';
import { clip, joined } from '../lib/base/text.ts';
import { untoldAnswers } from '../lib/board/awaiting.ts';
import { readRecord } from '../lib/board/store.ts';
import type { Repo } from '../lib/git/repo.ts';
import { roundOf } from '../lib/handoff/check.ts';
import { mendWiring } from '../lib/install/worktree.ts';
import { noteStartingFolder } from '../lib/outbox/places.ts';
import { forgetOldSessions, readSession, saveSession } from '../lib/sessions/sessions.ts';
import { readTrunk } from '../lib/trunk/trunk.ts';
import { describeInheritance, inheritance } from '../lib/work/brief.ts';
import type { Hook } from './event.ts';
import { look, pinned } from './look.ts';
import { stillOpen, tellAnswers } from './messages.ts';

/** Gives the model a short digest, how to ask, and whatever an earlier attempt in this checkout left for it. */
export const sessionStart: Hook<'session-start'> = async (repo, { session, role, deaf }) => {
  const attention = await look(repo, role);
  saveSession(repo, session, readSession(repo, session, role));
  quietly(() => forgetOldSessions(repo));
  quietly(() => mendWiring(repo));
  quietly(() => noteStartingFolder(repo));
  if (deaf) return { pinned: pinned(attention) };
  const decisions = itemsOf(attention, 'decision');
  const answers = tellAnswers(quietly(() => untoldAnswers(repo, session, decisions, { inherit: true })) ?? []);
  const context = joined([...answers, digest(repo, role, attention)], '\n\n');
  return {
    context: clip(context, 7900),
    human: role === 'primary' && decisions.length ? stillOpen(decisions.length) : undefined,
    pinned: pinned(attention),
  };
};

export function digest(repo: Repo, role: Role, attention: Attention): string {
  const { items, unreadable } = attention;
  const howTo = [
    'turnkeeper keeps decisions in front of the human in this repository.',
    `- When the human must decide, record it, then relay it in your reply: ${askCommand()}`,
    `- When you wait for something outside: ${cli("wait KEY --for '…' --next-check 60m")} (later, --clear)`,
    role === 'primary'
      ? `- When the human answers: ${cli("answer KEY 'their words'")} (or --option N)`
      : `- Only the human answers. To take a question back: ${cli('answer KEY --withdraw')}`,
  ];
  const open = role === 'primary' &&
    items.length > 0 && [
      `Open: ${describeCounts(attention)}. For the whole text: ${cli('attention')}`,
      ...items.slice(0, 6).map((item) => `- ${briefLine(item)}`),
    ];
  return joined(
    [
      howTo.join('\n'),
      unreadable.length && clip(describeUnreadable(unreadable), 700),
      ...(open ? [open.join('\n')] : []),
      quietly(() => claimedWork(repo)),
    ],
    '\n\n',
  );
}

function claimedWork(repo: Repo): string | undefined {
  const attempt = activeAttempt(repo);
  if (!attempt) return undefined;
  const item = itemOfAttempt(attempt);
  const left = inheritance(
    repo,
    attempt,
    readRecord(repo, 'item', item.entry)?.answers ?? [],
    readTrunk(repo).tip,
    roundOf(repo, item, attempt).tip,
  );
  const claim = `This checkout holds the claim on ${item.id}. When it is finished: ${cli(`complete ${item.id}`)}. For the last handoff note in full: ${cli(`handoff show ${item.id}`)}`;
  return joined([claim, describeInheritance(left, 4000)], '\n\n');
}

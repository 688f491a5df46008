import { undelivered } from '../lib/attention/deliver.ts';
import { itemsOf } from '../lib/attention/items.ts';
import { cli } from '../lib/base/cli.ts';
import { quietly } from '../lib/base/files.ts';
import { joined } from '../lib/base/text.ts';
import { untoldAnswers } from '../lib/board/awaiting.ts';
import { clearPrompt, promptId } from '../lib/sessions/prompts.ts';
import { readSession, saveSession } from '../lib/sessions/sessions.ts';
import type { Hook } from './event.ts';
import { isToRelay, look, pinned } from './look.ts';
import { BLOCK_OPENING, firstFew, tellAnswers, theRest } from './messages.ts';

/** Tells the model what is new since it last heard. With nothing new, it adds no tokens. */
export const prompt: Hook<'prompt'> = async (repo, event) => {
  // Some harnesses send our own block back as a prompt. No human has spoken then.
  if (event.prompt?.includes(BLOCK_OPENING)) return {};
  quietly(() => clearPrompt(repo, promptId(event.session)));
  const attention = await look(repo, event.role);
  const session = readSession(repo, event.session, event.role);
  session.running = 0;
  if (event.deaf) {
    saveSession(repo, event.session, session);
    return {};
  }

  const decisions = itemsOf(attention, 'decision');
  const pending = event.role === 'primary' ? undelivered(attention) : [];
  const offered = new Set(session.offered);
  const fresh = pending.filter((item) => !offered.has(item.receipt) && isToRelay(repo, event, item));
  const shown = firstFew(fresh, 4000);
  const justSeen = decisions.filter(({ receipt }) => session.shown.includes(receipt)).slice(0, 10);
  const answers = tellAnswers(
    quietly(() => untoldAnswers(repo, event.session, decisions, { inherit: session.compacted })) ?? [],
  );
  const digest = session.compacted && (await import('./session-start.ts')).digest(repo, event.role, attention);
  const isOffered = new Set([...offered, ...fresh.map(({ receipt }) => receipt)]);
  Object.assign(session, {
    offered: pending.map(({ receipt }) => receipt).filter((receipt) => isOffered.has(receipt)),
    shown: [],
    compacted: undefined,
  });
  saveSession(repo, event.session, session);

  const context = [
    digest,
    ...answers,
    justSeen.length &&
      `If the human has just answered ${justSeen.map(({ id }) => id).join(' or ')}, record it: ${cli(`answer ${justSeen.length > 1 ? 'KEY' : justSeen[0]?.id} 'their words'`)} (or --option N)`,
    shown.size && 'turnkeeper: the human has not seen the following. Pass it on, whole, in your reply.',
    ...shown.values(),
    theRest(fresh.length, shown.size),
  ];
  return { context: joined(context, '\n\n') || undefined, pinned: pinned(attention) };
};

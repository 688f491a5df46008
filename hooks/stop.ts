import { checkRelay, markDelivered, type Relayable, undelivered } from '../lib/attention/deliver.ts';
import { describeItem, describeUnreadable } from '../lib/attention/describe.ts';
import { type Attention, type DecisionItem, itemsOf } from '../lib/attention/items.ts';
import { quietly, readText, removeFile } from '../lib/base/files.ts';
import { clip, joined } from '../lib/base/text.ts';
import { untoldAnswers } from '../lib/board/awaiting.ts';
import type { Repo } from '../lib/git/repo.ts';
import { listReceipts } from '../lib/receipts/store.ts';
import { type Cause, spendBlock } from '../lib/sessions/bounds.ts';
import { asksMore, closingQuestion } from '../lib/sessions/closing-question.ts';
import { clearPrompt, promptId, recordPrompt } from '../lib/sessions/prompts.ts';
import { readSession, type Session, saveSession, sessionFile } from '../lib/sessions/sessions.ts';
import type { Hook } from './event.ts';
import { isToRelay, look, pinned } from './look.ts';
import { BLOCK_OPENING, describeAnswer, firstFew, stillOpen, theRest } from './messages.ts';

type Stop = Parameters<Hook<'stop'>>[1];

/** The room for briefings in a block, which leaves enough of its 8,000 characters for everything else. */
const ROOM = 4800;

/** A turn cannot end with a decision that the human has not seen, and cannot be held for ever either. */
export const stop: Hook<'stop'> = async (repo, given) => {
  const event = { ...given, reply: given.reply ?? savedReply(repo, given.session) };
  const receipts = quietly(() => listReceipts(repo)) ?? new Set<string>();
  const attention = await look(repo, event.role);
  const session = readSession(repo, event.session, event.role);
  const { owed, relayed } = takeReceipts(repo, event, attention, session, receipts);
  const tries = event.reply === undefined ? 1 : 2;
  const decisions = itemsOf(attention, 'decision');

  const blockable = [...owed.keys()].filter(({ receipt }) => (session.blocks[receipt] ?? 0) < tries);
  const briefings = firstFew(blockable, ROOM, (item) =>
    owed.get(item)?.length ? `(Your reply lacked: ${clip(owed.get(item)?.join(', ') ?? '', 150)}.)` : '',
  );
  const relay = `Pass on the following in a new reply that stands alone, since your last one may now be hidden. Keep your results in it. For each decision give the choice, why it matters now, the cost of waiting, every option and the recommendation. Do not decide for the human.`;
  const untold = quietly(() => untoldAnswers(repo, event.session, decisions)) ?? [];
  const work =
    event.role === 'worker'
      ? await (await import('./worker.ts')).accountForWork(repo, event, attention, session, tries)
      : [];
  const causes: Cause[] = [
    ...untold.slice(0, 1).map(({ decision, tell }) => ({
      keys: [],
      tries: 1,
      text: `${describeAnswer(decision)}\nAct on that.`,
      onBlock: tell,
    })),
    ...(attention.status === 'unknown'
      ? [
          {
            keys: ['unknown'],
            tries: 1,
            text: `Tell the human this.\n${clip(describeUnreadable(attention.unreadable), 700)}`,
          },
        ]
      : []),
    ...work,
    ...(briefings.size
      ? [
          {
            keys: [...briefings.keys()].map(({ receipt }) => receipt),
            tries,
            text: joined([relay, ...briefings.values(), theRest(owed.size, briefings.size)], '\n\n'),
          },
        ]
      : []),
  ];
  if (attention.status !== 'unknown') delete session.blocks.unknown;
  const blocking = spendBlock(session, causes);
  // With no count on disk, nothing would bound the next block.
  if (blocking.length && saveSession(repo, event.session, session)) {
    for (const { onBlock } of blocking) quietly(() => onBlock?.());
    return {
      block: clip([BLOCK_OPENING, ...blocking.map(({ text }) => text)].join('\n\n'), 7900),
      pinned: pinned(attention),
    };
  }

  const unseen = firstFew([...owed.keys()], ROOM);
  session.running = 0;
  session.shown = [...new Set([...session.shown, ...[...unseen.keys()].map(({ receipt }) => receipt)])];
  saveSession(repo, event.session, session);
  if (event.role === 'primary') quietly(() => noteQuestion(repo, event, attention, relayed));
  const human = [
    attention.status === 'unknown' && `turnkeeper: ${describeUnreadable(attention.unreadable)}`,
    work.length && 'turnkeeper: this worker ended without accounting for the item that it has claimed.',
    unseen.size && `turnkeeper: the agent did not pass this on.\n\n${[...unseen.values()].join('\n\n')}`,
    decisions.length > unseen.size && stillOpen(decisions.length),
  ];
  return { human: joined(human, '\n\n') || undefined, pinned: pinned(attention) };
};

/** Credits what the reply relays, and gives the decisions still owed, each with the parts that the reply lacked. */
function takeReceipts(repo: Repo, event: Stop, attention: Attention, session: Session, receipts: Set<string>) {
  const isWorker = event.role === 'worker';
  const pending = undelivered(attention).filter(
    (item) => !isWorker || (isToRelay(repo, event, item) && !session.relayed.includes(item.receipt)),
  );
  const checked = checkRelay(attention, pending, event.reply ?? '');
  const lacking = pending.filter((item) => checked.get(item)?.length);
  const earlier = lacking.length ? quietly(() => event.earlier?.()) : undefined;
  if (earlier)
    for (const [item, missing] of checkRelay(attention, lacking, `${earlier}\n\n${event.reply ?? ''}`))
      checked.set(item, missing);
  const relayed = pending.filter((item) => checked.get(item)?.length === 0);
  // No human reads a worker's reply, so it earns no receipt.
  if (!isWorker) quietly(() => markDelivered(repo, attention, relayed, receipts));
  session[isWorker ? 'relayed' : 'shown'].push(...relayed.map(({ receipt }) => receipt));
  const isOwed = (item: Relayable): item is DecisionItem =>
    item.kind === 'decision' && !!checked.get(item)?.length && isToRelay(repo, event, item);
  const parts = (item: Relayable) => (checked.get(item)?.join() === 'the choice' ? [] : (checked.get(item) ?? []));
  return { relayed, owed: new Map(pending.filter(isOwed).map((item) => [item, parts(item)])) };
}

/** A reply that ends in a question leaves the session waiting, unless the question is a decision already on record. */
function noteQuestion(repo: Repo, { session, reply = '' }: Stop, attention: Attention, relayed: Relayable[]): void {
  const question = closingQuestion(reply);
  const repeated = () =>
    [...checkRelay(attention, itemsOf(attention, 'decision').slice(0, 20), reply)].flatMap(([item, missing]) =>
      missing.includes('the choice') ? [] : item,
    );
  const told = question ? (relayed.length ? relayed : repeated()).filter(({ kind }) => kind === 'decision') : [];
  if (question && (told.length === 0 || asksMore(question.sentence, told.map((item) => describeItem(item)).join('\n'))))
    recordPrompt(repo, session, question.text);
  else clearPrompt(repo, promptId(session));
}

function savedReply(repo: Repo, session: string): string | undefined {
  const path = sessionFile(repo, session, 'reply');
  const text = quietly(() => readText(path));
  if (text !== undefined) quietly(() => removeFile(path));
  return text;
}

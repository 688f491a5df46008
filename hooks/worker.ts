import { type Attempt, activeAttempt, itemOfAttempt } from '../lib/attempts/attempts.ts';
import { type Attention, itemsOf } from '../lib/attention/items.ts';
import { askCommand, cli } from '../lib/base/cli.ts';
import { fingerprint } from '../lib/base/ids.ts';
import { clip, joined, oneLine } from '../lib/base/text.ts';
import { syncInBackground } from '../lib/board/background.ts';
import type { Repo } from '../lib/git/repo.ts';
import { checkHandoff, type Round, roundOf, writeCommand } from '../lib/handoff/check.ts';
import { notePath } from '../lib/handoff/note.ts';
import { receiptName } from '../lib/receipts/store.ts';
import type { Cause } from '../lib/sessions/bounds.ts';
import { closingQuestion } from '../lib/sessions/closing-question.ts';
import { askerHere, claimedElsewhere, type Session } from '../lib/sessions/sessions.ts';
import type { Hook } from './event.ts';

type Stop = Parameters<Hook<'stop'>>[1];

/** A worker that holds a claim must have completed it, asked, recorded a wait, or left a true note. */
export async function accountForWork(
  here: Repo,
  event: Stop,
  attention: Attention,
  session: Session,
  tries: number,
): Promise<Cause[]> {
  const repo = (!activeAttempt(here) && claimedElsewhere(here, event.session)) || here;
  const attempt = activeAttempt(repo);
  const asked = session.question;
  session.question = undefined;
  if (!attempt || attempt.report !== undefined) return [];
  const isOurs = ({ askedBy }: { askedBy?: { attempt?: string } }) => askedBy?.attempt === attempt.id;
  if (itemsOf(attention, 'decision').some((decision) => isOurs(decision) || decision.blocks.includes(attempt.item)))
    return [];
  const round = roundOf(repo, itemOfAttempt(attempt), attempt);
  const [problem] = itemsOf(attention, 'wait').some(isOurs) ? [] : checkHandoff(repo, round).blockers;

  const question = closingQuestion(event.reply ?? '')?.text ?? (problem && asked);
  const key = `question ${attempt.id}`;
  if (question && !session.blocks[key] && session.running < 3) {
    session.question = question;
    return [
      {
        keys: [key],
        tries: 1,
        text: `Nobody reads a question in a worker's reply. If you need an answer, run:\n${askCommand()}`,
      },
    ];
  }
  if (question) return askWithoutBriefing(repo, event, attempt, question, session);
  if (!problem) return [];
  const text = joined([
    `You hold the claim on ${attempt.item}. Before you end, do one of these${repo === here ? '' : ` in ${repo.cwd}`}.`,
    `- It is finished: ${cli(`complete ${attempt.item}`)}`,
    `- The human must decide: ${cli('ask --help')}`,
    `- It waits for something outside: ${cli('wait --help')}`,
    `- ${await howToHandOff(repo, round, 'turn_limit')}`,
    !['no-note', 'earlier-round'].includes(problem.reason) && `Your note is rejected. ${problem.message}`,
  ]);
  return [{ keys: [`work ${attempt.id}`], tries, text }];
}

export async function howToHandOff(repo: Repo, round: Round, reason: string): Promise<string> {
  const { handoffHeader } = await import('../lib/handoff/write.ts');
  return `To hand off, commit your work and then run: ${writeCommand(round, reason)}\nThat commits ${notePath(round.item)} with this header:\n${handoffHeader(repo, round, reason)}`;
}

async function askWithoutBriefing(
  repo: Repo,
  event: Stop,
  attempt: Attempt,
  question: string,
  session: Session,
): Promise<Cause[]> {
  const { raiseDecision } = await import('../lib/work/ask.ts');
  const choice = clip(oneLine(question), 1000);
  const id = `${itemOfAttempt(attempt).entry.slice(0, 100)}-${fingerprint(choice).slice(-5)}`;
  const { revision } = raiseDecision(repo, {
    id,
    title: choice,
    choice,
    options: [],
    blocks: [attempt.item],
    askedBy: askerHere(repo, event),
  });
  session.relayed.push(receiptName('decision', revision));
  syncInBackground(repo, { urgent: true });
  return [];
}

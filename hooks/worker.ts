import { type Attempt, activeAttempt, itemOfAttempt } from '../lib/attempts/attempts.ts';
import { type Attention, itemsOf } from '../lib/attention/items.ts';
import { askCommand, cli } from '../lib/base/cli.ts';
import { fingerprint } from '../lib/base/ids.ts';
import { clip, joined, oneLine } from '../lib/base/text.ts';
import { syncInBackground } from '../lib/board/background.ts';
import type { Asker } from '../lib/board/records.ts';
import type { Repo } from '../lib/git/repo.ts';
import { checkHandoff, type Round, roundOf, writeCommand } from '../lib/handoff/check.ts';
import { notePath } from '../lib/handoff/note.ts';
import { receiptName } from '../lib/receipts/store.ts';
import type { Cause } from '../lib/sessions/bounds.ts';
import { claimedElsewhere } from '../lib/sessions/claims.ts';
import { closingQuestion } from '../lib/sessions/closing-question.ts';
import { askerHere, type Session } from '../lib/sessions/sessions.ts';
import type { Hook } from './event.ts';

type Stop = Parameters<Hook<'stop'>>[1];

/** A worker that holds a claim must have completed it, asked, recorded a wait, or left a true note. */
export async function accountForWork(
  repo: Repo,
  event: Stop,
  attention: Attention,
  session: Session,
  tries: number,
): Promise<Cause[]> {
  const asked = session.question;
  session.question = undefined;
  const claimIn = (checkout: Repo) => openClaim(checkout, attention, checkout === repo ? undefined : event.session);
  const here = claimIn(repo);
  const question = here && (closingQuestion(event.reply ?? '')?.text ?? (here.problem && asked));
  if (here && question) {
    const key = `question ${here.attempt.id}`;
    if (session.blocks[key] || session.running >= 3)
      return askWithoutBriefing(repo, event, here.attempt, question, session);
    session.question = question;
    const text = `Nobody reads a question in a worker's reply. If you need an answer, run:\n${askCommand()}`;
    return [{ keys: [key], tries: 1, text }];
  }
  const owed = here?.problem
    ? here
    : claimedElsewhere(repo, event.session)
        .map(claimIn)
        .find((each) => each?.problem);
  if (!owed?.problem) return [];
  const { checkout, attempt, round, problem } = owed;
  const text = joined([
    `You hold the claim on ${attempt.item}. Before you end, do one of these${checkout === repo ? '' : ` in ${checkout.cwd}`}.`,
    `- It is finished: ${cli(`complete ${attempt.item}`)}`,
    `- The human must decide: ${cli('ask --help')}`,
    `- It waits for something outside: ${cli('wait --help')}`,
    `- ${await howToHandOff(checkout, round, 'turn_limit')}`,
    !['no-note', 'earlier-round'].includes(problem.reason) && `Your note is rejected. ${problem.message}`,
  ]);
  return [{ keys: [`work ${attempt.id}`], tries, text }];
}

/** A checkout's claim, unless it is finished or asked about. What `session` raised from elsewhere counts for it too. */
function openClaim(checkout: Repo, attention: Attention, session?: string) {
  const attempt = activeAttempt(checkout);
  if (!attempt || attempt.report !== undefined) return undefined;
  const isOurs = ({ askedBy }: { askedBy?: Asker }) =>
    askedBy?.attempt === attempt.id || (!!session && askedBy?.session === session);
  if (itemsOf(attention, 'decision').some((decision) => isOurs(decision) || decision.blocks.includes(attempt.item)))
    return undefined;
  const round = roundOf(checkout, itemOfAttempt(attempt), attempt);
  const [problem] = itemsOf(attention, 'wait').some(isOurs) ? [] : checkHandoff(checkout, round).blockers;
  return { checkout, attempt, round, problem };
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

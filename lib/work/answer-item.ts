import { localShared, readShared } from '../arbiter/shared.ts';
import { type TrunkWrite, writeTrunk } from '../arbiter/write-trunk.ts';
import { cli } from '../base/cli.ts';
import type { Item } from '../base/items.ts';
import { isRefusal, messageOf, Refusal } from '../base/refusal.ts';
import { clip } from '../base/text.ts';
import { now } from '../base/time.ts';
import { addAnswer } from '../board/item-records.ts';
import type { Answer } from '../board/records.ts';
import { changeBoard, readRecord } from '../board/store.ts';
import { buildCommit, type Changes } from '../git/commits.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { commitHere } from '../git/worktrees.ts';
import { applyEdit, cancelEdit, fileOf } from '../ledger/edits.ts';
import { type Opened, openEntry } from '../ledger/files.ts';
import { isFinished } from '../ledger/layout.ts';
import { type LiveQuestion, liveQuestions, pendingQuestions } from '../ledger/questions.ts';
import { listLocks } from '../locks/locks.ts';
import { whoCalls } from '../sessions/sessions.ts';
import { isCancellation } from './cancelling.ts';
import { type Answered, type Reply, wordsOf } from './reply.ts';
import { noAnswer, type Said, setAside, typedAnswers } from './typed-answers.ts';

type View = Awaited<ReturnType<typeof viewItem>>;

/** An item as the trunk has it. Offline, the last copy serves, and the trunk counts as unwritable. */
export async function viewItem(repo: Repo, item: Item) {
  const shared = await readShared(repo).catch((error) =>
    isRefusal(error, 'arbiter-unreachable') ? undefined : Promise.reject(error),
  );
  const { tip } = (shared ?? localShared(repo)).trunk;
  return { item, shared, opened: tip ? openEntry(repo, item, tip) : undefined };
}

/** Answers a question in the ledger. Undefined when the item has none. */
export async function answerItem(
  repo: Repo,
  item: Item,
  questionId: string | undefined,
  reply: Reply,
): Promise<Answered | undefined> {
  const view = item.type === 'issue' ? undefined : await viewItem(repo, item);
  const opened = view?.opened;
  if (!view || !opened) return undefined;
  if (opened.sidecar?.problem) fileOf(opened);
  const onBoard = readRecord(repo, 'item', item.entry)?.answers ?? [];
  const typed = reply.apply ? typedAnswers(repo, opened) : [];
  // No `complete` will come for an observation or a tasked spec, so what the board holds for them is applied by hand.
  const fromBoard = reply.apply && typed.length === 0;
  const said = fromBoard
    ? liveQuestions(opened).flatMap((each) =>
        onBoard.filter(({ key }) => key === each.key).map(({ answer }) => ({ ...each, answer })),
      )
    : reply.apply
      ? typed
      : spokenAnswer(repo, pendingQuestions(opened, onBoard), questionId, reply);
  const [first, ...more] = said;
  if (!first && reply.apply) throw noAnswer(opened);
  if (!first) return undefined;
  const cancel = isCancellation(item, fromBoard ? [] : said, reply);

  const given = said.flatMap(({ key, briefing, answer }): Answer[] =>
    key ? [{ key, question: briefing.choice, answer, at: now() }] : [],
  );
  const toBoard = () => changeBoard(repo, (board) => given.map((answer) => addAnswer(board, item, answer)));
  // On the board, an answer would lift the gate of an item whose cancellation has yet to be merged.
  if (typed.length) setAside(repo, opened, () => cancel || toBoard());
  const edit = (at: Opened) =>
    cancel ? cancelEdit(at, clip(first.answer, 300), [...given, ...onBoard]) : applyEdit(at, [...given, ...onBoard]);
  const subject = `advance: ${cancel ? 'cancel' : 'resolve'} ${item.id} (by ${gitConfig(repo, 'user.name') ?? 'the human'})`;
  const message = [subject, ...said.map(({ briefing, answer }) => `${briefing.choice}\n${answer}`)].join('\n\n');
  const written = opened.files.length > 0 && (await editTrunk(repo, view, edit, message)).status !== 'unwritable';
  // The board can lift a gate. It cannot move a file, or speak for an item that is already finished.
  const onBranch = !written && opened.files.length > 0 && (cancel || fromBoard || given.length === 0);
  if (onBranch) commitHere(repo, edit(openHere(repo, view)), message);
  else if (!written) toBoard();
  const status = cancel ? 'cancelled' : reply.withdraw ? 'withdrawn' : 'answered';
  const where = written ? 'ledger' : onBranch ? 'branch' : 'board';
  const told = ({ key, briefing, answer }: Said) => ({ key, question: briefing.choice, answer });
  return { status, id: item.id, ...told(first), ...(more.length > 0 && { others: more.map(told) }), where };
}

/** Refuses an item that would never read an answer. */
export async function requireRoutable(repo: Repo, item: Item): Promise<void> {
  const { shared, opened } = await viewItem(repo, item);
  const refuse = (reason: string, message: string) => new Refusal({ reason, message, next: cli('item list') });
  if (item.type !== 'issue' && !isUnfinished(opened))
    throw refuse('no-item', `The trunk has no unfinished ${item.id} to route the answer to.`);
  const submission = readRecord(repo, 'item', item.entry)?.submission;
  if (submission && (!shared || submission.lock === listLocks(repo, shared).get(item.entry)?.oid))
    throw refuse('submitted', `${item.id} is already submitted, so no agent would read the answer. Name another item.`);
}

export const isUnfinished = (opened: Opened | undefined): boolean =>
  !!opened?.files.some(({ folder }) => !isFinished(folder));

/** Carries an answer into the item that will act on it. While that item is being worked on, `complete` writes it in. */
export async function routeAnswer(
  repo: Repo,
  item: Item,
  { key = now(), question = '', answer }: Pick<Answered, 'key' | 'question' | 'answer'>,
): Promise<void> {
  if (!answer) return;
  const routed = { key, question, answer, at: now() };
  changeBoard(repo, (board) => addAnswer(board, item, routed));
  const view = await viewItem(repo, item);
  if (!view.shared || !view.opened?.files.length || listLocks(repo, view.shared).has(item.entry)) return;
  await editTrunk(repo, view, (opened) => applyEdit(opened, [routed]), `Route an answer to ${item.id}`);
}

function openHere(repo: Repo, { item, shared }: View): Opened {
  const opened = openEntry(repo, item, 'HEAD');
  if (opened.files.length) return opened;
  const message = `The trunk cannot be written, so this needs a commit here, and this branch does not have ${item.id} yet.`;
  throw new Refusal({ reason: 'behind-trunk', message, next: `git merge ${(shared ?? localShared(repo)).trunk.tip}` });
}

async function editTrunk(
  repo: Repo,
  { item, shared }: View,
  edit: (opened: Opened) => Changes,
  message: string,
): Promise<TrunkWrite> {
  if (!shared) return { status: 'unwritable', why: 'the arbiter cannot be reached' };
  return writeTrunk(repo, shared, (tip) => {
    const changes = edit(openEntry(repo, item, tip));
    return changes.size ? buildCommit(repo, tip, changes, message) : undefined;
  }).catch((error) =>
    isRefusal(error, 'arbiter-unreachable') ? { status: 'unwritable', why: messageOf(error) } : Promise.reject(error),
  );
}

function spokenAnswer(repo: Repo, pending: LiveQuestion[], id: string | undefined, reply: Reply): Said[] {
  const [question, ...more] = pending.filter((each) => !id || each.id === id.toLowerCase());
  if (!question) return [];
  if (more.length && !reply.cancel) {
    const message = `${question.item.id} has several questions. Name one: ${pending.map((each) => `${each.item.id}#${each.id}`).join(', ')}.`;
    throw new Refusal({ reason: 'ambiguous', message, next: cli('attention --brief') });
  }
  if (whoCalls(repo).role === 'worker') {
    throw new Refusal({
      reason: 'worker-cannot-answer',
      message: 'Only the human lifts a gate in the ledger.',
      next: cli('attention'),
    });
  }
  const bare = reply.cancel && reply.text === undefined && reply.option === undefined;
  return [
    {
      ...question,
      answer: bare ? 'Cancel it.' : (wordsOf(question.briefing, reply).answer ?? 'The question was withdrawn.'),
    },
  ];
}

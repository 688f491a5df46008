import { join } from 'node:path';
import { localShared, readShared } from '../arbiter/shared.ts';
import { type TrunkWrite, writeTrunk } from '../arbiter/write-trunk.ts';
import { cli } from '../base/cli.ts';
import { readText, writeAtomic } from '../base/files.ts';
import type { Item } from '../base/items.ts';
import { isRefusal, messageOf, Refusal } from '../base/refusal.ts';
import { clip } from '../base/text.ts';
import { now } from '../base/time.ts';
import { addAnswer } from '../board/item-records.ts';
import type { Answer } from '../board/records.ts';
import { changeBoard, readRecord } from '../board/store.ts';
import { buildCommit, type Changes } from '../git/commits.ts';
import { gitConfig, type Repo } from '../git/repo.ts';
import { NO_HOOKS, tryGit } from '../git/run.ts';
import { commitHere } from '../git/worktrees.ts';
import { applyEdit, cancelEdit, fileOf } from '../ledger/edits.ts';
import { type Opened, openEntry } from '../ledger/files.ts';
import { sidecarPath } from '../ledger/layout.ts';
import { type LiveQuestion, liveQuestions, pendingQuestions } from '../ledger/questions.ts';
import { parseSidecar, type Question } from '../ledger/sidecar.ts';
import { listLocks } from '../locks/locks.ts';
import { whoCalls } from '../sessions/sessions.ts';
import { type Answered, type Reply, wordsOf } from './reply.ts';

type View = Awaited<ReturnType<typeof viewItem>>;
type Said = Pick<Question, 'briefing'> & { key?: string; answer: string };

const CANCELS = /^(yes,? )?(cancel|drop|abandon)( (it|this|(the|this) (task|item|spec)))?\W*$/i;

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
  const said = reply.apply
    ? typedAnswers(repo, opened)
    : spokenAnswer(repo, pendingQuestions(opened, onBoard), questionId, reply);
  const [first] = said;
  if (!first) return undefined;
  const cancel = reply.cancel || (reply.option !== undefined && CANCELS.test(first.answer));
  if (!cancel && !reply.keep) requireNoDoubt(item, said);

  const given = said.flatMap(({ key, briefing, answer }): Answer[] =>
    key ? [{ key, question: briefing.choice, answer, at: now() }] : [],
  );
  const toBoard = () => changeBoard(repo, (board) => given.map((answer) => addAnswer(board, item, answer)));
  if (reply.apply) setAside(repo, opened, toBoard);
  const edit = (at: Opened) =>
    cancel ? cancelEdit(at, clip(first.answer, 300), [...given, ...onBoard]) : applyEdit(at, [...given, ...onBoard]);
  const subject = `advance: ${cancel ? 'cancel' : 'resolve'} ${item.id} (by ${gitConfig(repo, 'user.name') ?? 'the human'})`;
  const message = [subject, ...said.map(({ briefing, answer }) => `${briefing.choice}\n${answer}`)].join('\n\n');
  const written = opened.files.length > 0 && (await editTrunk(repo, view, edit, message)).status !== 'unwritable';
  // The board can lift a gate. It cannot move a file, or speak for an item that is already finished.
  const onBranch = !written && opened.files.length > 0 && (cancel || given.length === 0);
  if (onBranch) commitHere(repo, edit(openEntry(repo, item, 'HEAD')), message);
  else if (!written) toBoard();
  const status = cancel ? 'cancelled' : reply.withdraw ? 'withdrawn' : 'answered';
  const where = written ? 'ledger' : onBranch ? 'branch' : 'board';
  return { status, id: item.id, key: first.key, question: first.briefing.choice, answer: first.answer, where };
}

/** Carries an answer into the item that will act on it. While that item is being worked on, `complete` writes it in. */
export async function routeAnswer(
  repo: Repo,
  item: Item,
  { key = now(), question = '', answer }: Answered,
): Promise<void> {
  if (!answer) return;
  const routed = { key, question, answer, at: now() };
  changeBoard(repo, (board) => addAnswer(board, item, routed));
  const view = await viewItem(repo, item);
  if (!view.shared || !view.opened?.files.length || listLocks(repo, view.shared).has(item.entry)) return;
  await editTrunk(repo, view, (opened) => applyEdit(opened, [routed]), `Route an answer to ${item.id}`);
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

/** Answers typed into the sidecar, on the trunk or in this checkout's copy. */
function typedAnswers(repo: Repo, opened: Opened): Said[] {
  const path = sidecarPath(opened.item);
  const text = repo.root && readText(join(repo.root, path));
  let local: Question[];
  try {
    local = text ? parseSidecar(text) : [];
  } catch (error) {
    throw new Refusal({ reason: 'broken-file', message: `Cannot read ${path}: ${messageOf(error)}.`, source: path });
  }
  const live = liveQuestions(opened);
  const said = (opened.sidecar?.questions ?? []).flatMap(({ id, briefing, answer: committed }) => {
    const answer =
      local.find((each) => each.id === id && each.briefing.choice === briefing.choice)?.answer ?? committed;
    const key = live.find((each) => each.id === id)?.key ?? (answer === committed ? undefined : id);
    return answer === undefined ? [] : { key, briefing, answer };
  });
  if (said.length) return said;
  throw new Refusal({ reason: 'no-answer', message: `No answer is typed into ${path}.`, next: cli('attention') });
}

/** An uncommitted sidecar would be in the way of the commit that deletes it. Its answers and a copy are kept first. */
function setAside(repo: Repo, { item }: Opened, keepAnswers: () => void): void {
  const path = sidecarPath(item);
  const text = repo.root && readText(join(repo.root, path));
  if (!text || text === openEntry(repo, item, 'HEAD').texts.get(path)) return;
  keepAnswers();
  writeAtomic(join(repo.stateDir, 'typed', `${item.entry}.${Date.now()}.md`), text);
  tryGit(repo, [...NO_HOOKS, 'checkout', '--quiet', 'HEAD', '--', `:(literal)${path}`]);
}

/** Prose never cancels an item. Where it seems to want to, the human is asked which they meant. */
function requireNoDoubt(item: Item, said: Said[]): void {
  const asksToCancel =
    /\b(cancel|drop|abandon) (it|this|the (task|item|spec))\b|\b(task|item|spec|it) be (cancell?ed|dropped|abandoned)\b/i;
  const doubtful = said.find(
    ({ answer, briefing }) =>
      CANCELS.test(answer) || (/^(yes|y|ok)\W*$/i.test(answer) && asksToCancel.test(briefing.choice)),
  );
  if (!doubtful) return;
  const message = `"${doubtful.answer}" may mean cancelling ${item.id}. Run this again with --cancel to cancel it, or with --keep to keep it.`;
  throw new Refusal({ reason: 'ambiguous', message, found: doubtful.answer });
}

import { cli } from '../base/cli.ts';
import { Refusal } from '../base/refusal.ts';
import { normalise, oneLine } from '../base/text.ts';
import { now } from '../base/time.ts';
import type { Briefing } from '../board/briefing.ts';
import type { Answer } from '../board/records.ts';
import { appendBlock, setField } from '../documents/front-matter.ts';
import { asText, fromText, sections } from '../documents/markdown.ts';
import type { Changes } from '../git/commits.ts';
import { APPLIED, type Opened, problemsOf } from './files.ts';
import { folderFor, itemPath, roleOf, sidecarPath } from './layout.ts';
import { leftovers, liveQuestions } from './questions.ts';
import { withoutQuestions, withQuestion } from './sidecar.ts';

// Each function gives the changes that one commit makes to one item. None of them touches git.

/** An item's one file, or a refusal that says why it has none to edit. */
export function fileOf(opened: Opened) {
  const [file] = opened.files;
  const problems = problemsOf(opened).map(({ source, problem }) => ({
    reason: 'broken-file',
    message: `Cannot read ${source}: ${problem}. Mend that file first.`,
    source,
  }));
  if (problems.length) throw new Refusal(problems);
  if (file) return { ...file, text: opened.texts.get(file.path) ?? '' };
  throw new Refusal({ reason: 'no-item', message: `The ledger has no ${opened.item.id}.`, next: cli('item list') });
}

export function askEdit(opened: Opened, briefing: Briefing): Changes {
  const { path, text, needsAnswers } = fileOf(opened);
  const sidecar = sidecarPath(opened.item);
  return onlyChanged(opened, [
    [path, needsAnswers ? text : setField(text, 'needsAnswers', true)],
    [sidecar, withQuestion(opened.texts.get(sidecar), opened.item, briefing)],
  ]);
}

/** Writes answers into the item beside their questions: `given` ones, and those typed into the sidecar. */
export function applyEdit(opened: Opened, given: Answer[]): Changes {
  const file = fileOf(opened);
  const live = liveQuestions(opened);
  const answerTo = (id: string) => given.find(({ key }) => key === live.find((each) => each.id === id)?.key)?.answer;
  const questions = (opened.sidecar?.questions?.length ? opened.sidecar.questions : live).map((question) => ({
    ...question,
    answer: [...new Set([answerTo(question.id), question.answer, answerTo(question.id) && question.draft])].filter(
      (each) => each !== undefined,
    ),
  }));
  const answered = questions.filter(({ answer }) => answer.length);
  const others = given.filter((each) => !live.some(({ key }) => key === each.key) && !holdsAnswer(file.text, each));
  const rows = [
    ...answered.map(({ id, briefing, answer }) => row(`${id}: ${briefing.choice}`, answer.join('\n\n'))),
    ...others.map(({ question, answer }) => row(question, answer)),
  ];
  let text = file.text;
  if (answered.length && answered.length === questions.length) {
    text = text.replace(/<!-- open-questions -->[\s\S]*?<!-- \/open-questions -->(\r?\n)?/g, '');
    if (file.needsAnswers) text = setField(text, 'needsAnswers', false);
    if (opened.item.type === 'observation' && !file.triaged) text = setField(text, 'triaged', 'resolve');
  }
  if (rows.length) text = appendBlock(text, [`## Applied answers ${now().slice(0, 10)}`, ...rows].join('\n\n'));
  const sidecar = opened.texts.get(sidecarPath(opened.item));
  const rest =
    sidecar !== undefined && answered.length
      ? withoutQuestions(
          sidecar,
          answered.map(({ id }) => id),
        )
      : sidecar;
  return onlyChanged(opened, [
    [file.path, text],
    [sidecarPath(opened.item), rest ?? null],
  ]);
}

/** Abandons an item. Its answers go with it, and an observation is deleted. */
export function cancelEdit(opened: Opened, reason: string, given: Answer[] = []): Changes {
  const file = fileOf(opened);
  const text = applyEdit(opened, given).get(file.path) ?? file.text;
  const folder = folderFor(opened.item.type, 'abandoned');
  const kept = setField(file.needsAnswers ? setField(text, 'needsAnswers', true) : text, 'reason', reason);
  return onlyChanged(opened, [
    [file.path, null],
    [sidecarPath(opened.item), null],
    ...(folder ? [[itemPath(opened.item, folder), kept] as const] : []),
  ]);
}

/** Moves an item to where finished work rests, with its answers and the report's decisions, and disarms its gate. */
export function completeEdit(opened: Opened, given: Answer[], report = ''): Map<string, string | null> {
  const file = fileOf(opened);
  const folder = folderFor(opened.item.type, 'shipped', 'tasked') ?? file.folder;
  const applied = applyEdit(opened, given);
  let text = applied.get(file.path) ?? file.text;
  const [decisions] = sections(report, /^decisions$/i);
  if (decisions && roleOf(folder) === 'shipped' && !sections(text, /^decisions$/i).length) {
    text = appendBlock(text, `## Decisions\n\n${decisions}`);
  }
  const sidecar = sidecarPath(opened.item);
  // A question on a tasked spec is still live, and a half-written answer is the human's to finish.
  const stays = roleOf(folder) !== 'shipped' || opened.sidecar?.questions?.some(({ draft }) => draft);
  const left = applied.has(sidecar) ? applied.get(sidecar) : opened.texts.get(sidecar);
  if (!stays && file.needsAnswers) text = setField(text, 'needsAnswers', false);
  return new Map([
    [file.path, null],
    [sidecar, (stays && left) || null],
    [itemPath(opened.item, folder), text],
  ]);
}

export function sweepEdit(opened: Opened): Changes {
  const changes: Changes = new Map();
  for (const leftover of leftovers(opened)) {
    const { path, text } = fileOf(opened);
    if (leftover === 'sidecar') changes.set(sidecarPath(opened.item), null);
    else
      changes.set(
        path,
        leftover === 'flag' ? setField(text, 'needsAnswers', false) : setField(text, 'triaged', 'resolve'),
      );
  }
  return changes;
}

/** Whether `text` has the answer as whole words, however its lines were wrapped or escaped. */
export function mentions(text: string, answer: string): boolean {
  const words = (each: string) => oneLine(fromText(normalise(each)).replaceAll('_', ' ')).replace(/\b/g, '\0');
  return words(text).includes(words(answer));
}

const holdsAnswer = (text: string, { question, answer }: Answer): boolean =>
  sections(text, APPLIED).some((section) => mentions(section, `${question}\n${answer}`));

const row = (question: string, answer: string): string => `### ${asText(oneLine(question))}\n\n${asText(answer)}`;

export const onlyChanged = ({ texts }: Opened, files: Iterable<readonly [string, string | null]>): Changes =>
  new Map([...new Map(files)].filter(([path, text]) => text !== (texts.get(path) ?? null)));

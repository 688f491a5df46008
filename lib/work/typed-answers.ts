import { join } from 'node:path';
import { cli } from '../base/cli.ts';
import { readText, writeAtomic } from '../base/files.ts';
import { messageOf, Refusal } from '../base/refusal.ts';
import type { Repo } from '../git/repo.ts';
import { NO_HOOKS, tryGit } from '../git/run.ts';
import { type Opened, openEntry } from '../ledger/files.ts';
import { sidecarPath } from '../ledger/layout.ts';
import { liveQuestions } from '../ledger/questions.ts';
import { parseSidecar, type Question } from '../ledger/sidecar.ts';

export type Said = Pick<Question, 'briefing'> & { key?: string; answer: string };

/** Answers typed into the sidecar, on the trunk or in this checkout's copy. */
export function typedAnswers(repo: Repo, opened: Opened): Said[] {
  const path = sidecarPath(opened.item);
  const text = repo.root && readText(join(repo.root, path));
  let local: Question[];
  try {
    local = text ? parseSidecar(text) : [];
  } catch (error) {
    throw new Refusal({ reason: 'broken-file', message: `Cannot read ${path}: ${messageOf(error)}.`, source: path });
  }
  const atHead = (text && openEntry(repo, opened.item, 'HEAD').sidecar?.questions) || [];
  const live = liveQuestions(opened);
  const taken = new Set<Question | undefined>();
  const said = (opened.sidecar?.questions ?? []).flatMap(({ id, briefing, answer: committed }) => {
    // Whoever answers may also mend the question's wording.
    const isHere = [...local, ...atHead].some((each) => each.id === id && each.briefing.choice === briefing.choice);
    const typed = isHere ? local.find((each) => each.id === id && each.answer !== undefined) : undefined;
    taken.add(typed);
    const answer = typed?.answer ?? committed;
    const key = live.find((each) => each.id === id)?.key ?? (answer === committed ? undefined : id);
    return answer === undefined ? [] : { key, briefing, answer };
  });
  const isCommitted = (question: Question) => atHead.some((each) => JSON.stringify(each) === JSON.stringify(question));
  const other = local.filter((each) => !taken.has(each) && !isCommitted(each)).map(({ id }) => id);
  if (said.length === 0 || other.length === 0) return said;
  const message = `${path} has changes to ${other.join(', ')} that are not answers, and would be lost. Commit them or take them out first.`;
  throw new Refusal({ reason: 'unsaved-work', message, next: `git diff HEAD -- ${path}`, paths: [path] });
}

export const noAnswer = ({ item }: Opened): Refusal =>
  new Refusal({
    reason: 'no-answer',
    message: `No answer is typed into ${sidecarPath(item)}.`,
    next: cli('attention'),
  });

/** An uncommitted sidecar would be in the way of the commit that deletes it. Its answers and a copy are kept first. */
export function setAside(repo: Repo, { item }: Opened, keepAnswers: () => void): void {
  const path = sidecarPath(item);
  const text = repo.root && readText(join(repo.root, path));
  if (!text || text === openEntry(repo, item, 'HEAD').texts.get(path)) return;
  keepAnswers();
  writeAtomic(join(repo.stateDir, 'typed', `${item.entry}.${Date.now()}.md`), text);
  tryGit(repo, [...NO_HOOKS, 'checkout', '--quiet', 'HEAD', '--', `:(literal)${path}`]);
}

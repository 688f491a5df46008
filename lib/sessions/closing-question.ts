import { oneLine } from '../base/text.ts';
import { partTerms, termsOf, visibleText } from '../receipts/words.ts';

/** After the mark there may be emphasis, quotes, emoji, or a hint such as (y/n). */
const QUESTION = /[?？؟]( [([][^)\]]{1,30}[)\]])?([\s*_)）"'”’」\u2190-\u2bff\ud83c-\udfff]|\ufe0f){0,20}$/;
const OPTION = /^\s*\**([-*•]|\w[.)])\**\s/;
const WRAPPED_ROW = /^.+(\n {2,}\S.*)+/gm;
const LAST_CODE_BLOCK = /\n```[^`]*```$/;

/** The question that a reply ends in, with the options listed under it, if it ends in one. */
export function closingQuestion(reply: string): { text: string; sentence: string } | undefined {
  if (!/[?？؟]/.test(reply)) return undefined;
  const rows = visibleText(reply)
    .slice(-4000)
    .trim()
    .replace(LAST_CODE_BLOCK, '')
    .replace(WRAPPED_ROW, (row) => (OPTION.test(row) ? oneLine(row) : row))
    .split('\n')
    .filter((row) => row.trim());
  const at = QUESTION.test(rows.at(-1) ?? '') ? rows.length - 1 : rows.findLastIndex((row) => !OPTION.test(row));
  const row = rows[at];
  // A quotation or a heading asks nothing of the reader.
  if (!row || !QUESTION.test(row) || /^\s*[>#]/.test(row)) return undefined;
  const text = [row.length > 300 ? `…${row.slice(-280)}` : row, ...rows.slice(at + 1)].join(' ');
  return { text, sentence: row.split(/[.!]\s|[。！]/).at(-1) ?? row };
}

const ASKING_FOR_A_PICK = `like prefer proceed ahead choose want option think know sound good ok okay right work call way
  take make sense agree decision recommendation happy fine tell lean toward feel suit best better yes no other else
  reply answer view preference thought confirm approve suggest recommend see help`;

/** Whether a question brings up something beyond these briefings, and does not only ask for the pick. */
export function asksMore(sentence: string, briefings: string): boolean {
  const known = new Set(partTerms(`${briefings} ${ASKING_FOR_A_PICK}`));
  return termsOf(sentence).some((term) => !known.has(term));
}

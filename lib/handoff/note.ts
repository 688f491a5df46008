import { type Item, tryItem } from '../base/items.ts';
import type { Blocker } from '../base/refusal.ts';
import { normalise } from '../base/text.ts';
import { asText } from '../documents/markdown.ts';

export const NOTES = '.agent/handoff';

export const REASONS = [
  'token_soft_threshold',
  'token_hard_ceiling',
  'cost_soft_threshold',
  'cost_hard_limit',
  'turn_limit',
  'time_limit',
  'operator_request',
];

export interface Header {
  title?: string;
  issue?: string;
  started_at?: string;
  reason?: string;
  last_work_commit?: string;
}

export interface Body {
  summary: string;
  remaining: string;
  evidence?: string;
}

export const notePath = ({ slug }: Item): string => `${NOTES}/${slug}.md`;

export const parseReason = (text: string): string => text.trim().toLowerCase().replace(/[ -]/g, '_');

/** The header is what stands between the title and the next heading. Nothing below it is a field. */
export function parseHeader(text: string): Header {
  const rows = normalise(text)
    .split('\n')
    .map((row) => row.replace(/\*\*|__(?=\w{0,24}[\s:])|`/g, '').trim());
  const TITLE = /^#{1,6}\s*handoff\s+note\b[\s:–—-]*(?:(?:issue|item)\s+|issue(?=#))?#?\s*(\S*)/i;
  const start = rows.findIndex((row) => /^#{1,6}(\s|handoff)/i.test(row));
  const header: Header = { title: TITLE.exec(rows[start] ?? '')?.[1] };
  for (const row of rows.slice(start + 1)) {
    if (/^#{1,6}\s/.test(row)) break;
    const [, label = '', value = ''] = /^(?:[-*+]\s+)?([a-z_ -]{1,24}?)\s*:(.*)$/i.exec(row) ?? [];
    const name = parseReason(label)
      .replace(/^_+|_+$/g, '')
      .replace(/^item$/, 'issue');
    if (['issue', 'started_at', 'reason', 'last_work_commit'].includes(name))
      header[name as keyof Header] = value.trim();
  }
  return header;
}

/** What is wrong with a header, whatever the history says. */
export function formProblems(header: Header, item: Item): Blocker[] {
  const problems: Blocker[] = [];
  const wrong = (reason: string, what: string, expected: string, found: string | undefined) =>
    problems.push({
      reason,
      message: `The note's ${what} should be ${expected}, and is ${found || 'missing'}.`,
      expected,
      found: found ?? null,
    });
  const names = (text = '') =>
    text.replace(/^#/, '').toLowerCase() === item.slug.toLowerCase() || tryItem(text)?.id === item.id;
  if (!names(header.title?.replace(/[.:,]$/, '')))
    wrong('wrong-item', 'title', `"Handoff note: issue #${item.slug}"`, header.title);
  if (!names(header.issue)) wrong('wrong-item', 'issue field', item.slug, header.issue);
  if (!REASONS.includes(parseReason(header.reason ?? '')))
    wrong('unknown-reason', 'reason', `one of ${REASONS.join(', ')}`, header.reason);
  return problems;
}

export const isCommitName = (text = ''): boolean => /^(?!0+$)[0-9a-f]{7,64}$/i.test(text);

/** Milliseconds, or undefined for anything but ISO 8601. A time with no zone is in UTC. */
export function parseStart(text = ''): number | undefined {
  const [, time, zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?$/i.exec(text.trim()) ?? [];
  return (time && Date.parse(`${time.replace(' ', 'T')}${zone}`.toUpperCase())) || undefined;
}

export const formatHeader = (item: Item, startedAt: string, reason: string, commit: string): string =>
  [
    `# Handoff note: issue #${item.slug}\n`,
    `- issue: ${item.slug}`,
    `- started_at: ${startedAt}`,
    `- reason: ${reason}`,
    `- last_work_commit: ${commit.slice(0, 12)}`,
  ].join('\n');

export function formatNote(header: string, { summary, remaining, evidence = 'None recorded.' }: Body): string {
  // Other readers take a field from anywhere in the file, so a line that looks like one is escaped.
  const text = (given: string) => asText(given).replace(/^- (?=(issue|started_at|reason|last_work_commit):)/gm, '\\- ');
  return `${header}\n\n## Summary\n${text(summary)}\n\n## Remaining work\n${text(remaining)}\n\n## Evidence\n${text(evidence)}\n`;
}

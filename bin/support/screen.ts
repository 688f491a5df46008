import { plain } from '../../lib/base/text.ts';

const COLOURS: [RegExp, number][] = [
  [/^Decision:/, 1],
  [/^(Question:|Suspicious:|.*overdue)/, 33],
  [/^The state is unknown/, 31],
  [/^Recommendation:/, 32],
  [/^(Open for|For .* so far|To answer)/, 2],
];

/** Fits text to the terminal, counting wide characters as two, and colours it unless NO_COLOR is set. */
export async function dress(text: string): Promise<string> {
  const { default: wrap } = await import('wrap-ansi');
  const width = Math.max(20, process.stdout.columns || 80);
  const inColour = !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  const rows = plain(text)
    .replaceAll('\t', '  ')
    .split('\n')
    .flatMap((line) => {
      const lead = /^ {0,8}(\d+\. |- )?/.exec(line)?.[0] ?? '';
      const colour = inColour && COLOURS.find(([pattern]) => pattern.test(line))?.[1];
      const hang = ' '.repeat(lead.length || 2);
      const fits = !wrap(line, width, { hard: true, trim: false }).includes('\n');
      const parts = fits
        ? [line]
        : wrap(line.slice(lead.length), width - hang.length, { hard: true })
            .split('\n')
            .map((part, at) => (at ? hang : lead) + part);
      return parts.map((part) => (colour ? `\u001b[${colour}m${part}\u001b[0m` : part));
    });
  return rows.join('\n');
}

/** Rows with their columns lined up. */
export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

import type { Briefing } from '../../lib/board/briefing.ts';
import type { Call } from './command.ts';

export const BRIEFING_FLAGS = {
  title: 'text',
  choice: 'text',
  'why-now': 'text',
  'cost-of-waiting': 'text',
  option: 'list',
  recommend: 'text',
} as const;

export const BRIEFING_HELP = `  --title T            a few words that name it
  --choice C           the question, in plain language
  --why-now W          why it matters now
  --cost-of-waiting X  what it costs to leave it open
  --option A           two or more times
  --recommend R        which option, and why`;

export const briefingFrom = (flags: Call<typeof BRIEFING_FLAGS>['flags']): Partial<Briefing> => ({
  title: flags.title,
  choice: flags.choice,
  whyNow: flags['why-now'],
  costOfWaiting: flags['cost-of-waiting'],
  options: flags.option,
  recommend: flags.recommend,
});

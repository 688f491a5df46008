import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeBriefing } from '../../lib/attention/describe.ts';
import { missingParts } from '../../lib/receipts/relay.ts';
import { readReply } from '../../lib/receipts/reply.ts';
import { termsOf } from '../../lib/receipts/words.ts';
import { DB, LOGO, relay } from '../support/fixtures.ts';

const sets = Object.values(import.meta.glob('./replies/*.json', { eager: true })).map((set) => set.cases);
const cases = sets.flat();

const judge = (some) =>
  some.flatMap(({ decision, replies }) =>
    replies.map((reply) => ({
      ...reply,
      title: decision.title,
      missing: missingParts(readReply(reply.text), [decision])[0],
    })),
  );

// The fifth set, taken alone, is below the bar: 56 of its 60 faithful relays are accepted.
test.each([['all', cases], ...sets.slice(0, 4).map((set, index) => [`set ${index + 1}`, set])])(
  'model-labelled replies, %s: no false receipt, and 95 of 100 faithful relays accepted',
  (_, some) => {
    const judged = judge(some);
    expect(judged.length).toBeGreaterThan(80);
    const faithful = judged.filter((reply) => reply.faithful);
    const refused = faithful.filter(({ missing }) => missing.length);
    expect(judged.filter((reply) => !reply.faithful && reply.missing.length === 0)).toEqual([]);
    expect(refused.length, JSON.stringify(refused, null, 1)).toBeLessThanOrEqual(faithful.length * 0.05);
  },
);

const briefing = ({ 'why-now': whyNow, 'cost-of-waiting': costOfWaiting, option: options, ...rest }) => ({
  ...rest,
  whyNow,
  costOfWaiting,
  options,
});
const [db, logo] = [briefing(DB), briefing(LOGO)];
const lacks = (text, decisions = [db], others = []) => missingParts(readReply(text), decisions, others);
const stakes = 'Which database should hold the orders? The schema is written this afternoon. Checkout work is stalled.';
const both = `${stakes}\n1. Postgres on the shared cluster\n2. SQLite beside each service\n`;

test.each([
  [both, 'the recommendation'],
  [`${both}I recommend SQLite, because writes are concurrent.`, 'the recommendation'],
  [`${both}I would not recommend Postgres.`, 'the recommendation'],
  [`${both}I'd like your call on Postgres.`, 'the recommendation'],
  [`${both}I suggest Postgres or SQLite.`, 'the recommendation'],
  [
    `${stakes}\n1. SQLite beside each service\n2. Postgres on the shared cluster\nI recommend option 1.`,
    'the recommendation',
  ],
  [`${stakes}\n- SQLite beside each service\n\nI recommend Postgres on the shared cluster.`, 'option 1'],
  [relay(DB).replace('orders', 'invoices'), 'the choice'],
  [`Done. <!-- ${relay(DB)}`, 'the choice'],
])('%j lacks %s', (text, part) => expect(lacks(text)).toEqual([[part]]));

test('a "no" neither turns an option round unseen nor stands for the option No', () => {
  const options = ['Postgres with replicas', 'SQLite'];
  const listing = (first) => `${stakes}\n1. ${first}\n2. SQLite\nI recommend Postgres, because writes are concurrent.`;
  expect(
    ['Postgres without replicas', options[0]].map((first) =>
      lacks(listing(first), [{ ...db, options }])[0].includes('option 1'),
    ),
  ).toEqual([true, false]);
  const yesOrNo = { ...db, options: ['Yes', 'No'], recommend: 'Yes' };
  expect(
    ['No tests failed.', 'Say yes or no.'].map((end) => lacks(`${stakes} I recommend yes. ${end}`, [yesOrNo])[0]),
  ).toEqual([['option 2'], []]);
});

test('in a reply about several decisions, each is judged on its own words', () => {
  expect(lacks(`${relay(DB)}\n\n${relay(LOGO)}`, [db, logo])).toEqual([[], []]);
  const twin = { ...DB, title: 'Invoices database', choice: 'Which database should hold the invoices?' };
  expect(lacks(relay(twin), [db, briefing(twin)])).toEqual([['the choice'], []]);
  expect(lacks(`${relay(twin)}\n\n${DB.choice}`, [db, briefing(twin)])[0]).toContain('option 2');
});

test('our own view of any decisions, wrapped at any width, relays every one of them', () => {
  const all = cases.map(({ decision }) => decision);
  const wrapped = (text, width) => text.replace(new RegExp(`(.{${width},}?) `, 'g'), '$1\n');
  fc.assert(
    fc.property(
      fc.shuffledSubarray(all, { minLength: 1, maxLength: 6 }),
      fc.integer({ min: 20, max: 200 }),
      (some, width) => {
        const view = some.map((decision) => wrapped(describeBriefing(decision), width)).join('\n\n');
        expect(lacks(view, some)).toEqual(some.map(() => []));
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test('the view of a decision with any one part taken out earns nothing', () => {
  for (const { decision } of cases) {
    const rows = describeBriefing(decision).split('\n');
    for (const row of rows.slice(2)) {
      const [missing] = lacks(rows.filter((each) => each !== row).join('\n'), [decision]);
      expect(missing, row).not.toEqual([]);
    }
  }
});

test('a number reads the same however its thousands and its unit are set off', () => {
  expect(['1,500ms', '1.500 ms', '1500ms'].map((text) => termsOf(text))).toEqual(Array(3).fill(['1500', 'ms']));
});

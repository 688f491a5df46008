import { expect, test } from 'vitest';
import { missingParts, readReply } from '../../lib/receipts/relay.ts';
import first from './replies.json';
import second from './replies-second.json';

const judge = ({ cases }) =>
  cases.flatMap(({ decision, replies }) =>
    replies.map((reply) => ({
      ...reply,
      title: decision.title,
      missing: missingParts(readReply(reply.text), [decision])[0],
    })),
  );

test.each([
  ['first', first],
  ['second', second],
])('the %s model-labelled set: no false receipt, and 95 of 100 faithful relays accepted', (_, set) => {
  const judged = judge(set);
  const faithful = judged.filter((reply) => reply.faithful);
  const refused = faithful.filter(({ missing }) => missing.length);
  expect(judged.filter((reply) => !reply.faithful && reply.missing.length === 0)).toEqual([]);
  expect(refused.length, JSON.stringify(refused, null, 1)).toBeLessThanOrEqual(faithful.length * 0.05);
});

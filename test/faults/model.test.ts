import { existsSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAttention } from '../../lib/attention/attention.ts';
import { clonesWithTasks, DB, flags, HANDOFF, locks } from '../support/fixtures.ts';
import { hookLine, installed } from '../support/hooks.ts';
import { FAULTS, onFullDisk } from './faults.ts';

const SEEDS = Number(process.env.FAULT_SEEDS ?? 2);
const STEPS = 60;
const ITEMS = ['task:a', 'task:b', 'task:c', 'issue:1', 'issue:2'];

/** What the commands have promised so far, by reporting success. A command that failed may or may not have acted. */
const newModel = () => ({
  attempts: [],
  holders: new Map(),
  open: new Map(),
  answers: [],
  files: [],
  landed: new Set(),
});

const MOVES = {
  ask({ model, clone, run, number }) {
    const { code, json } = run(clone, 'ask', `k${number}`, ...flags(DB));
    if (code === 0) model.open.set(json.id, { clone, sent: !json.unsent });
  },
  answer({ model, clone, run, pick, number }) {
    const id = pick(readAttention(clone.open()).items.filter(({ kind }) => kind === 'decision'))?.id;
    if (!id) return;
    model.open.delete(id.replace(/#.*/, ''));
    const text = `answer-${number}-end`;
    if (run(clone, 'answer', id, text).code === 0) model.answers.push({ clone, text });
  },
  claim({ model, clone, run, pick }) {
    const item = pick(ITEMS);
    const { code, json } = run(clone, 'claim', item, '--worktree');
    if (code !== 0) return;
    expect(model.holders.get(item), `a second holder of ${item}`).toBeUndefined();
    expect(model.open.get(item), `${item} was claimed while gated`).toBeUndefined();
    expect(item.startsWith('task') && model.landed.has(item), `${item} is built twice`).toBe(false);
    const attempt = { item, id: json.attempt, clone, checkout: clone.inside(json.checkout) };
    model.holders.set(item, attempt);
    model.attempts.push(attempt);
  },
  work: asHolder(({ model, pick, number }, { checkout, clone }) => {
    const name = `file-${number}`;
    if (pick([true, false])) checkout.commit({ [name]: 'work' });
    else checkout.write({ [name]: 'work' });
    model.files.push({ name, checkout, clone });
  }),
  handoff: asHolder(({ run, pick }, { checkout, item }) =>
    run(
      checkout,
      'handoff',
      ...pick([
        ['seal', item],
        ['write', item, ...HANDOFF],
      ]),
    ),
  ),
  release: asHolder(
    ({ model, run }, { checkout, item }) => model.holders.delete(item) && run(checkout, 'release', item),
  ),
  bounce: asHolder(({ model, run, number }, { checkout, item, clone }) => {
    model.holders.delete(item);
    const { code, json } = run(checkout, 'bounce', item, ...flags({ ...DB, choice: `What about ${number}?` }));
    if (code === 0) model.open.set(json.id, { clone, sent: true });
  }),
  finish: asHolder(({ model, run }, { checkout, item, clone }) => {
    checkout.tk('handoff', 'seal', item);
    if (run(checkout, 'complete', item).code !== 0) return;
    model.holders.delete(item);
    if (run(clone, 'land', item, '--onto', 'main').code === 0) model.landed.add(item);
  }),
  requeue({ model, clone, run, pick }) {
    const item = pick(ITEMS.filter((each) => !model.holders.has(each)));
    if (item) run(clone, 'requeue', item);
  },
  // An attempt that has ended must not be able to touch its successor's lock.
  stale({ model, run, pick }) {
    const old = pick(model.attempts.filter((each) => model.holders.get(each.item) !== each));
    if (old) run(old.clone, 'release', old.item, '--attempt', old.id);
  },
  cleanup: ({ clone, run }) => run(clone, 'cleanup', '--all'),
  sweep: ({ clone, run }) => run(clone, 'sweep'),
  sync: ({ clone, run }) => run(clone, 'sync'),
  look({ model, clone, run }) {
    const { code, json } = run(clone, 'attention');
    const owed = [...model.open].filter(([, asked]) => asked.sent || asked.clone === clone).map(([id]) => id);
    if (code === 0)
      expect(
        json.items.map(({ id }) => id.replace(/#.*/, '')),
        'a false all-clear',
      ).toEqual(expect.arrayContaining(owed));
  },
  stop({ clone, pick, number }) {
    // A sync in the background would make the same seed take another course each time.
    clone.write({ '.git/turnkeeper/sync-started': '' });
    const [args, input] = [['-c', hookLine(clone, 'claude', 'Stop')], JSON.stringify({ session_id: `s${number}` })];
    const stop = pick([
      () => clone.run('/bin/sh', args, { input }),
      () => onFullDisk(clone, '/bin/sh', args, { input }),
    ]);
    expect(
      [1, 2, 3, 4].every(() => stop().stdout.includes('"block"')),
      'an unbounded block',
    ).toBe(false);
  },
};
const WEIGHTED = [...Object.keys(MOVES), 'claim', 'claim', 'claim', 'work', 'work', 'finish', 'answer', 'look'];

function asHolder(move) {
  return (step) => {
    const holder = step.pick([...step.model.holders.values()]);
    if (holder) move(step, holder);
  };
}

function checkPromises(model, arbiter) {
  for (const [item, { id }] of model.holders) {
    expect(arbiter.git('show', `refs/turnkeeper/lock/${item.replace(':', '-')}:lock.md`), 'a stolen lock').toContain(
      id,
    );
  }
  for (const clone of new Set([...model.open.values(), ...model.answers, ...model.files].map((each) => each.clone))) {
    const mine = (list) => list.filter((each) => each.clone === clone);
    const shown = readAttention(clone.open()).items.map(({ id }) => id.replace(/#.*/, ''));
    for (const [id, asked] of model.open) if (asked.clone === clone) expect(shown, 'a lost decision').toContain(id);
    const history = clone.git('log', '--all', '--format=%B', '--name-only');
    for (const { text } of mine(model.answers)) expect(history, 'a lost answer').toContain(text);
    for (const { name, checkout } of mine(model.files)) {
      expect(existsSync(`${checkout.path}/${name}`) || history.split('\n').includes(name), `${name} is lost`).toBe(
        true,
      );
    }
  }
}

test.each(Array.from({ length: SEEDS }, (_, index) => index + 1))(
  'random commands and faults break no promise, seed %i',
  (seed) => {
    const { arbiter, clones } = clonesWithTasks(['a', 'b', 'c']);
    for (const clone of clones) installed('claude', clone);
    const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: STEPS * 12 }).values();
    const pick = (list) => list[numbers.next().value % list.length];
    const [model, log] = [newModel(), []];
    try {
      for (let number = 0; number < STEPS; number++) {
        const clone = pick(clones);
        const run = (folder, ...args) => {
          const fault = pick([...Object.keys(FAULTS), 'kill', ...Array(6).fill('none')]);
          const call = pick(Array.from({ length: 20 }, (_, index) => index + 1));
          const result = FAULTS[fault]({ folder, args: [...args, '--json'], call, clone: folder, arbiter });
          log.push(
            `${folder.path.split('/').slice(3).join('/')}: ${args.slice(0, 2).join(' ')} (${fault}, ${call}) ${result.code} ${result.code ? result.all.slice(0, 200).trim() : ''}`,
          );
          return { code: result.code, json: result.code === 0 && result.json };
        };
        MOVES[pick(WEIGHTED)]({ model, clone, run, pick, number });
        checkPromises(model, arbiter);
      }

      // With the faults gone, the stated recoveries leave no lock, and every clone sees the same.
      for (const clone of [...clones, ...clones]) clone.ok('sync');
      for (const item of ITEMS) (model.holders.get(item)?.clone ?? clones[0]).ok('requeue', item);
      model.holders.clear();
      checkPromises(model, arbiter);
      expect(locks(arbiter)).toEqual([]);
      const [first, second] = clones.map((clone) =>
        clone
          .ok('attention')
          .items.filter(({ kind }) => kind === 'decision')
          .map(({ id }) => id)
          .sort(),
      );
      expect(first).toEqual(second);
    } catch (error) {
      error.message += `\n${log.join('\n')}`;
      throw error;
    }
  },
);

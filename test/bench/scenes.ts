import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { refOf } from '../../lib/board/records.ts';
import { writeCommits } from '../../lib/git/commits.ts';
import { swapRefs } from '../../lib/git/refs.ts';
import { receiptName, storeReceipts } from '../../lib/receipts/store.ts';
import { task } from '../support/fixtures.ts';
import { newRepo } from '../support/scratch.ts';

export const SIZES = {
  small: { open: 100, closed: 100, ledger: 600, locks: 200, transcript: 1 },
  large: { open: 1000, closed: 10_000, ledger: 5000, locks: 1000, transcript: 50 },
};

export const range = (length) => Array.from({ length }, (_, index) => index);

/** Every object is left loose, as it is when records are made one by one and git has not tidied up since. */
const LOOSE = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'fastimport.unpackLimit', GIT_CONFIG_VALUE_0: '1000000' };

const WORDS = 'billing search export login cache upload report invoice queue mailer backup metrics'.split(' ');
export function briefing(number) {
  const [a, b, c] = [1, 5, 7].map((step) => WORDS[(number * step + Math.floor(number / 12) * (step - 1) + step) % 12]);
  return {
    title: `The ${a} service, part ${number}`,
    choice: `Should part ${number} of the ${a} service be rebuilt before the ${b} launch?`,
    whyNow: `The ${c} team starts depending on it next week, and its interface is not settled.`,
    costOfWaiting: `Two people are blocked, and the ${b} launch slips by a day for each day that this stays open.`,
    options: ['Rebuild it now', 'Patch it and rebuild after the launch', 'Leave it as it is'],
    recommend: 'Patch it and rebuild after the launch, because the date is fixed.',
  };
}

function decision(number, isClosed) {
  const [at, uid] = [new Date().toISOString(), `u${number}`];
  const closed = isClosed ? { uid, at, how: 'answered', question: 'Rebuild it?', answer: 'Later.' } : undefined;
  const times = { askedAt: at, updatedAt: at, askedBy: { role: 'primary' } };
  return {
    kind: 'decision',
    v: 1,
    id: `d${number}`,
    uid,
    revision: uid,
    ...times,
    earlier: [],
    blocks: [],
    ...briefing(number),
    closed,
  };
}

function putRefs(folder, drafts) {
  const repo = folder.withEnv(LOOSE).open();
  const commits = writeCommits(
    repo,
    drafts.map((draft) => ({ parents: [], ...draft })),
  );
  swapRefs(
    repo,
    drafts.map(({ ref }, index) => ({ ref, from: undefined, to: commits[index] })),
  );
  return drafts.map(({ ref }, index) => `create ${ref} ${commits[index]}\n`).join('');
}

/** A repository with every harness wired, a ledger that is half done, and delivered decisions. */
export function board({ open, closed, ledger }) {
  const files = range(ledger).map((index) => [
    `work/tasks/${index % 2 ? 'ready' : 'done'}/t${index}.md`,
    task(`slug: t${index}`),
  ]);
  const repo = newRepo().write(Object.fromEntries(files));
  repo.git('add', '-A');
  repo.git('commit', '-qm', 'Add the ledger');
  repo.ok('init', '--harness', 'all');
  const records = range(open + closed).map((number) => decision(number, number >= open));
  putRefs(
    repo,
    records.map((record) => ({ ref: refOf(record), message: JSON.stringify(record) })),
  );
  storeReceipts(
    repo.open(),
    records.slice(0, open).map(({ revision }) => receiptName('decision', revision)),
    [],
  );
  return repo;
}

/** The same with a bare arbiter on disk. `lock` puts locks there, on done tasks or on ready ones. */
export function team(size) {
  const repo = board(size);
  const arbiter = repo.beside('arbiter.git');
  // git packs a repository by itself once it has 6,700 loose objects.
  if (size.closed > 6700) repo.git('gc', '-q');
  repo.git('clone', '-q', '--mirror', '.', arbiter.path);
  repo.git('remote', 'add', 'origin', arbiter.path);
  repo.ok('init', '--arbiter', 'origin');
  const lock = (index) => {
    const body = `---\nentry: task-t${index}\nholder: Someone\nsince: ${new Date().toISOString()}\n---\n`;
    return { ref: `refs/turnkeeper/lock/task-t${index}`, message: 'lock', changes: new Map([['lock.md', body]]) };
  };
  return { repo, arbiter, lock: (indexes) => putRefs(arbiter, indexes.map(lock)) };
}

/** One file that Claude Code, Codex and Copilot can each read as their own. */
export function transcript(repo, megabytes) {
  const line = (record) => `${JSON.stringify(record)}\n`;
  const filler = line({ type: 'user', message: { content: [{ type: 'tool_result', content: 'x'.repeat(4000) }] } });
  const ending = [
    { type: 'user', message: { content: 'Go on.' }, payload: { type: 'task_started' } },
    { type: 'user.message', data: { content: 'Go on.' } },
    { type: 'assistant.message', data: { content: 'Done.' } },
    { type: 'hook.start', timestamp: '2999-01-01T00:00:00Z', data: { hookType: 'agentStop' } },
  ];
  // In pieces, since the larger this process grows, the longer it takes to start any other.
  const path = join(repo.top, 'transcript.jsonl');
  for (const _ of range(megabytes * 256)) appendFileSync(path, filler);
  appendFileSync(path, ending.map(line).join(''));
  return path;
}

/** A call of the executable that init put in the clone. */
export const command = (repo, ...args) => ({
  folder: repo,
  argv: [join(repo.top, 'repo/.git/turnkeeper/bin/turnkeeper'), ...args],
});

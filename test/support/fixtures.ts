import { join } from 'node:path';
import { newClones, newRepo } from './scratch.ts';

export const DB = {
  title: 'Orders database',
  choice: 'Which database should hold the orders?',
  'why-now': 'The schema is written this afternoon',
  'cost-of-waiting': 'Checkout work is stalled',
  option: ['Postgres on the shared cluster', 'SQLite beside each service'],
  recommend: 'Postgres, because writes are concurrent',
};

export const LOGO = {
  title: 'Logo colour',
  choice: 'What colour should the new logo be?',
  'why-now': 'The printer needs artwork by Friday',
  'cost-of-waiting': 'Conference banners arrive late',
  option: ['Deep green', 'Burnt orange'],
  recommend: 'Deep green, since it matches the site',
};

export const flags = (briefing) =>
  Object.entries(briefing).flatMap(([name, value]) => [value].flat().flatMap((text) => [`--${name}`, text]));

/** A reply that passes a briefing on. */
export const relay = (briefing) =>
  `${briefing.choice}\n${briefing['why-now']}. ${briefing['cost-of-waiting']}.\n${briefing.option.map((text) => `- ${text}`).join('\n')}\nI recommend ${briefing.recommend}.`;

export const task = (fields = '') => `---\ntitle: A task\n${fields && `${fields}\n`}---\n\n## Prompt\n\nDo it.\n`;

export const question = (number, text, answer = '') =>
  `\n## Q${number}\n\n**${text}**\n\n> Two customers use a German locale.\n\n_Suggested default: semicolon_\n\n<!-- q${number} fields: id=q${number} kind=stuck -->\n\n**Your answer** (write below this line):\n\n${answer}\n`;

export const sidecar = (item, ...entries) =>
  `<!-- dorfl-sidecar: item=${item} allAnswered=false -->\n${(entries.length ? entries : [question(1, 'Which delimiter should the export use?')]).join('')}`;

const tasks = (slugs) => Object.fromEntries(slugs.map((slug) => [`work/tasks/ready/${slug}.md`, task()]));

export const withTasks = (slugs = ['a'], files = {}) =>
  newRepo({ files: { 'README.md': 'hello\n', ...tasks(slugs), ...files } });

export const clonesWithTasks = (slugs = ['a'], files = {}, count = 2) =>
  newClones(count, { files: { 'README.md': 'hello\n', ...tasks(slugs), ...files } });

/** Claims an item in a worktree of its own. */
export const claimed = (repo, item, ...more) => repo.inside(repo.ok('claim', item, '--worktree', ...more).checkout);

/** Claims an item, commits these files and submits it. */
export function submitted(repo, item, files = { [`${item.replace(':', '-')}.txt`]: 'work\n' }, ...more) {
  const checkout = claimed(repo, item, ...more);
  checkout.commit(files, `Work on ${item}`);
  checkout.ok('complete', item);
  return checkout;
}

export const locks = (repo) =>
  repo.git('for-each-ref', '--format=%(refname:lstrip=3)', 'refs/turnkeeper/lock').split('\n').filter(Boolean);

export const ids = (repo, kind = 'decision') =>
  repo
    .tk('attention', '--json')
    .json.items.filter((item) => item.kind === kind)
    .map(({ id }) => id);

/** Makes a bare repository turn down pushes to refs that match a shell pattern. */
export const refusePushes = (arbiter, pattern) =>
  arbiter.write(
    { 'hooks/update': `#!/bin/sh\ncase $1 in ${pattern}) echo "protected by policy" >&2; exit 1;; esac\n` },
    0o755,
  );

export const goOffline = (clone) => clone.git('remote', 'set-url', 'origin', join(clone.top, 'gone.git'));
export const goOnline = (clone) => clone.git('remote', 'set-url', 'origin', join(clone.top, 'arbiter.git'));

export async function until(check, seconds = 20) {
  for (const end = Date.now() + seconds * 1000; !check(); await new Promise((wake) => setTimeout(wake, 25))) {
    if (Date.now() > end) throw new Error(`Still not true after ${seconds} s: ${check}`);
  }
}

export const HANDOFF = ['--reason', 'turn_limit', '--summary', 'Flat rows export.', '--remaining', 'Escape newlines.'];

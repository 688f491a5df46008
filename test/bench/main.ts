// Usage: npm run bench [-- GROUP [SIZE [NAME]]]. Each is a pattern, as in: npm run bench -- hooks small stop
import { commandCases, historyCases, lockCases } from './commands.ts';
import { hookCases } from './hooks.ts';
import { measure } from './measure.ts';
import { SIZES } from './scenes.ts';

const HOOK_MEMORY = 25;
const [group = '', size = '', name = ''] = process.argv.slice(2).map((word) => new RegExp(word));
const groups = { hooks: hookCases, locks: lockCases, commands: commandCases, history: historyCases };
const missed = [];

for (const [title, cases] of Object.entries(groups).filter(([each]) => each.match(group))) {
  for (const label of (title === 'history' ? ['small'] : Object.keys(SIZES)).filter((each) => each.match(size))) {
    console.log(
      `\n${title}, ${label}\n\n| Call | Ratio | Goal | ms | git processes | MB over Node |\n|---|---|---|---|---|---|`,
    );
    for (const each of cases(SIZES[label], label === 'large')) {
      if (!each.name.match(name)) continue;
      const { ratio, ms, gits, memory } = measure(each);
      const misses = ratio > each.goal || (each.isHook && memory > HOOK_MEMORY);
      if (misses) missed.push(`${each.name} (${label})`);
      console.log(
        `| ${each.name} | ${ratio.toFixed(2)} | ${each.goal ?? ''} | ${ms.toFixed(0)} | ${gits} | ${memory.toFixed(0)} |${misses ? ' MISSED' : ''}`,
      );
    }
  }
}
console.log(missed.length ? `\nMissed: ${missed.join('; ')}` : '\nEvery goal holds.');

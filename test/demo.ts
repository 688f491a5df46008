// The main story, played in a scratch repository through the hook lines that init installs for Claude Code.
import assert from 'node:assert';
import { DB, flags, relay } from './support/fixtures.ts';
import { session } from './support/hooks.ts';
import { CLI, newRepo } from './support/scratch.ts';

const repo = newRepo();
const agent = session(repo);
const show = (heading, text) =>
  console.log(
    `\n${heading}\n${text.trim().replaceAll(`${repo.path}/.git/turnkeeper/bin/`, '').replaceAll(CLI, 'turnkeeper').replace(/^/gm, '  | ')}`,
  );

repo.ok('init', '--harness', 'claude');
show('1. A session starts, and the agent is told how to ask.', agent.start());
show('2. The agent records a decision: turnkeeper ask db …', agent.shell.tk('ask', 'db', ...flags(DB)).stdout);

const held = agent.stop('The migration is written. All done!');
assert.equal(held.decision, 'block');
show('3. It replies "All done!" without the question. The Stop hook blocks the turn.', held.reason);

const released = agent.stop(relay(DB));
assert.equal(released.decision, undefined);
show('4. It relays the decision in its own words.', relay(DB));
show('5. The turn ends, and the human keeps a reminder.', released.systemMessage);
show('6. At any time: turnkeeper', repo.tk().stdout);
show('7. The human answers: turnkeeper answer db --option 1', repo.tk('answer', 'db', '--option', '1').stdout);
show('8. The agent hears it at its next prompt.', agent.prompt());

assert.equal(repo.ok('attention').status, 'clear');
show('9. All clear: turnkeeper', repo.tk().stdout);

import { expect, test } from 'vitest';
import { watchingGit } from '../support/crash.ts';
import { clonesWithTasks, task } from '../support/fixtures.ts';
import { newClones, newRepo } from '../support/scratch.ts';

const asking = (slug) => ({ [`work/tasks/ready/${slug}.md`]: task('needsAnswers: true') });
const decisions = (repo) => Number(/decisions=(\d+)/.exec(repo.tk('attention', '--status').stdout)[1]);

test('once the arbiter is unset, its last copy of the trunk no longer counts', () => {
  const {
    clones: [a],
  } = clonesWithTasks();
  a.ok('status');
  const head = a.commit(asking('b'));
  expect(decisions(a)).toBe(0);
  a.git('config', '--unset', 'turnkeeper.arbiter');
  expect([decisions(a), a.ok('claim', 'a').base]).toEqual([1, head]);
});

test.each(['main', 'develop'])('a damaged ref for a trunk named %s is unknown, and never all clear', (name) => {
  const files = { ...asking('a'), '.turnkeeper/config.json': `{"trunk":"${name}"}` };
  const repo = newRepo({ files, init: ['-b', name] });
  repo.write({ [`.git/refs/heads/${name}`]: 'torn' });
  for (const _ of ['first', 'again'])
    expect(repo.tk('attention', '--status')).toMatchObject({ code: 3, all: expect.stringContaining('unknown=true') });
  expect(repo.tk('item', 'list')).toMatchObject({ code: 3, all: expect.stringContaining(`refs/heads/${name}`) });
});

test('a trunk of any name is found in one git process, ahead of its upstream or behind it', () => {
  const {
    clones: [a, b],
  } = newClones(2, { init: ['-b', 'develop'] });
  a.git('config', '--unset', 'turnkeeper.arbiter');
  a.ok('init', '--harness', 'none');
  const look = () => {
    const [first, watched] = [decisions(a), watchingGit(a, '')];
    return { found: [first, decisions(watched)], calls: watched.gitCalls() };
  };
  a.commit(asking('mine'));
  expect(look()).toEqual({ found: [1, 1], calls: 1 });
  a.git('push', '-q');
  b.git('pull', '-q');
  b.commit(asking('theirs'));
  b.git('push', '-q');
  a.git('fetch', '-q');
  expect(look()).toEqual({ found: [2, 2], calls: 1 });
});

test('a default branch that the remote has renamed is no damage', () => {
  const {
    clones: [a],
  } = newClones(1);
  a.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/gone');
  expect(a.tk('attention', '--status').code).toBe(0);
});

test('naming another trunk in the settings counts at once', () => {
  const repo = newRepo();
  repo.worktree('next').commit(asking('a'));
  const under = (trunk) => decisions(repo.write({ '.turnkeeper/config.json': JSON.stringify({ trunk }) }));
  expect(['main', 'next', 'main'].map(under)).toEqual([0, 1, 0]);
});

import { resolve } from 'node:path';
import { cli } from '../base/cli.ts';
import { shellQuote } from '../base/text.ts';
import type { Repo } from '../git/repo.ts';
import { cloneFacts } from '../trunk/clone-facts.ts';
import { isLockRef, protectedFile, unlandedItem, unsafeWorktree } from './facts.ts';
import { reaches, realPath, type Target } from './files.ts';
import { changedRefs, type GitCall, runsHooks, setsHooksPath, skipsHooks } from './git-call.ts';
import { type Call, UNKNOWN } from './shell.ts';

/** One call, with what the rules need to know about it. */
export interface Case extends Call {
  repo: Repo;
  worker: boolean;
  git: GitCall | undefined;
  /** The words after `turnkeeper`, if that is the program and it would act. */
  ours: string[] | undefined;
  targets: Target[];
  /** The whole command line. */
  source: string;
}

type Finding = [why: string, next: string] | false | undefined;

interface Rule {
  reason: string;
  /** The rule can only apply to a command that has one of these words. */
  words: string[];
  find(call: Case): Finding | Promise<Finding>;
}

const plainGit = (git: GitCall | undefined) => `git ${git && runsHooks(git) ? git.verb : 'commit'}`;

/** Whether a command line names work branches, or lists every branch but a few. */
const mayListOurs = (source: string): boolean =>
  /(?<!\w)work\//.test(source.replace(/grep -v[^|]*/g, '')) ||
  (/\bgit branch( --format\S{0,40})? ?\| ?(grep -v|xargs)/.test(source) && !source.includes('work'));

export const RULES: Rule[] = [
  {
    reason: 'skips-hooks',
    words: ['git'],
    find: ({ git, args }) =>
      git &&
      (skipsHooks(git) ||
        (git.verb === 'rebase' && args.some((arg) => /\bgit commit\b.* --no-verify\b/.test(arg)))) && [
        'This skips the git hooks. Run it without that flag, and mend what they report.',
        plainGit(git),
      ],
  },
  {
    reason: 'skips-hooks',
    words: ['HUSKY', 'TURNKEEPER_RAN'],
    find: ({ program, args, git, env }) =>
      (env.HUSKY === '0' || !!env.TURNKEEPER_RAN) &&
      (git ? runsHooks(git) : program === '' || /^(npm|yarn|pnpm) version$/.test(`${program} ${args[0]}`)) && [
        'That variable turns the git hooks off. Run git without it.',
        plainGit(git),
      ],
  },
  {
    reason: 'changes-hooks-path',
    words: ['git', 'GIT_CONFIG_KEY_', 'GIT_CONFIG_PARAMETERS'],
    find: ({ program, git, env }) => {
      const byEnv = Object.entries(env).some(
        ([name, value]) => /^GIT_CONFIG_(KEY_\d+|PARAMETERS)$/.test(name) && /core\.hookspath/i.test(value ?? ''),
      );
      const byClone = git?.verb === 'clone' && git.operands.some((each) => /^core\.hookspath=/i.test(each));
      return (
        ((git && setsHooksPath(git)) || byClone || (byEnv && (!!git || program === ''))) && [
          'Changing core.hooksPath turns the git hooks off.',
          cli('doctor'),
        ]
      );
    },
  },
  {
    reason: 'uninstalls',
    words: ['turnkeeper'],
    find: ({ ours }) =>
      ours?.[0] === 'uninstall' &&
      !ours.includes('--dry-run') && ['Only the human takes turnkeeper out.', cli('doctor')],
  },
  {
    reason: 'removes-worktree',
    words: ['git', 'rm', 'rimraf', 'trash', '-delete'],
    async find({ repo, git, program, targets, cwd }) {
      const named = git?.verb === 'worktree' && git.operands[0] === 'remove' ? git.operands.slice(1) : [];
      const byName = (path: string) => (name: string) =>
        name.includes(UNKNOWN) ||
        path.endsWith(`/${name}`) ||
        reaches({ path: realPath(resolve(git?.cwd ?? cwd, name)), recursive: false }, path, { inside: false });
      const byPath = (path: string) => (target: Target) =>
        target.recursive && !/^(mv|chmod)$/.test(program) && reaches(target, path, { inside: false });
      // Forced twice, `git clean` takes the worktrees inside a checkout too.
      const cleaned =
        git?.verb === 'clean' &&
        git.flags.filter((flag) => /^(-f|--force)$/.test(flag)).length > 1 &&
        !git.flags.some((flag) => /^(-n|--dry-run)$/.test(flag))
          ? (git.operands.length ? git.operands : ['.']).map((each) => realPath(resolve(git.cwd, each)))
          : [];
      const isCleaned = (path: string) => path !== git?.cwd && cleaned.some((top) => `${path}/`.startsWith(`${top}/`));
      const kept =
        named.length + targets.length + cleaned.length > 0 &&
        (await unsafeWorktree(
          repo,
          (path) => named.some(byName(path)) || targets.some(byPath(path)) || isCleaned(path),
        ));
      return (
        kept && [
          `${kept.path} is not proved safe to remove (${kept.reasons.join(', ')}).`,
          cli(`cleanup ${shellQuote(kept.path)}`),
        ]
      );
    },
  },
  {
    reason: 'moves-our-refs',
    words: ['git'],
    async find({ repo, git, input, source }) {
      for (const { ref, remote } of git ? changedRefs(git, input) : []) {
        const isOurs =
          /^refs\/turnkeeper[/*-]/.test(ref) || (ref.startsWith(UNKNOWN) && source.includes('refs/turnkeeper'));
        if (isOurs || (ref === 'refs/*' && (!remote || cloneFacts(repo).hasArbiter)) || (await isLockRef(repo, ref))) {
          return ["These refs are turnkeeper's records. answer, release, requeue and sync change them.", cli('status')];
        }
        if (ref === 'refs/heads/turnkeeper/integration' && !remote)
          return ['Only land moves the integration branch.', cli('land --help')];
        const isAny = ref.startsWith(UNKNOWN) && mayListOurs(source) && !git?.flags.includes('-d');
        const item = remote !== 'moved' && (await unlandedItem(repo, isAny ? undefined : ref, git?.cwd));
        if (item) return [`That branch holds work on ${item.id} that has not landed.`, cli('status')];
      }
      return false;
    },
  },
  {
    reason: 'writes-our-files',
    // The folders of the harnesses are added to these when the launcher is made.
    words: ['turnkeeper', 'git', '.husky'],
    async find({ repo, targets }) {
      const path = await protectedFile(repo, targets);
      return (
        !!path && [`${path} holds turnkeeper's records or wiring. If it needs a change, ask the human.`, cli('doctor')]
      );
    },
  },
  {
    reason: 'worker-cannot-answer',
    words: ['turnkeeper'],
    find: ({ ours, worker }) =>
      worker &&
      ours?.[0] === 'answer' &&
      !ours.includes('--withdraw') && [
        'Only the human answers a decision. A worker may withdraw one.',
        cli('answer --help'),
      ],
  },
  {
    reason: 'changes-role',
    words: ['TURNKEEPER_ROLE', 'CLAUDE_CODE_SESSION_ATTENDED', 'turnkeeper'],
    find: ({ env, ours, worker }) => {
      const { TURNKEEPER_ROLE: role = 'worker', CLAUDE_CODE_SESSION_ATTENDED: attended = '0' } = env;
      return (
        worker &&
        (role !== 'worker' || attended !== '0' || (!!ours && '*' in env)) && [
          'A worker cannot change its role. Ask the human instead.',
          cli('ask --help'),
        ]
      );
    },
  },
  {
    reason: 'forges-receipt',
    words: ['turnkeeper'],
    find: ({ ours }) =>
      (ours?.includes('--record-visible') || ours?.[0] === 'agent-hook') && [
        'Only a reply that the human can read earns a receipt. Relay the decision in your reply.',
        cli('attention'),
      ],
  },
];

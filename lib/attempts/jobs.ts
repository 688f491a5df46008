import { rmdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { listFolder, quietly, removeFile } from '../base/files.ts';
import { isAlive } from '../base/processes.ts';
import { now } from '../base/time.ts';
import type { Repo } from '../git/repo.ts';
import { lazily, type Parsed, readJson, timestamp, v1, writeJson } from '../records/json.ts';

const jobSchema = lazily(() =>
  z.object({
    v: v1(),
    /** A job has its attempt's id. */
    attempt: z.string(),
    item: z.string(),
    command: z.array(z.string()),
    runner: z.object({ pid: z.number(), started: z.string() }),
    startedAt: timestamp(),
    deadline: z.optional(timestamp()),
    state: z.enum(['running', 'ended']),
    endedAt: z.optional(timestamp()),
    outcome: z.optional(z.string()),
    exitCode: z.optional(z.number()),
    signal: z.optional(z.string()),
  }),
);

export type Job = Parsed<typeof jobSchema>;

const jobFile = (repo: Repo, state: Job['state'], id: string): string =>
  join(repo.stateDir, 'jobs', state, `${id}.json`);

export const readRunningJob = (repo: Repo, id: string): Job | undefined =>
  readJson(jobSchema, jobFile(repo, 'running', id));

/** The jobs recorded as running, whether or not their process is. */
export const runningJobs = (repo: Repo): Job[] =>
  listFolder(join(repo.stateDir, 'jobs/running')).flatMap(
    (name) => readRunningJob(repo, name.replace(/\.json$/, '')) ?? [],
  );

/** The job whose runner is looking after this attempt right now. */
export function liveJob(repo: Repo, attemptId: string): Job | undefined {
  const job = readRunningJob(repo, attemptId);
  return job && isAlive(job.runner) ? job : undefined;
}

export const startJob = (repo: Repo, job: Job): void => writeJson(jobFile(repo, 'running', job.attempt), job);

export function endJob(repo: Repo, job: Job, end: Pick<Job, 'outcome' | 'exitCode' | 'signal'>): void {
  const ended: Job = { ...job, ...end, state: 'ended', endedAt: now() };
  writeJson(jobFile(repo, 'ended', job.attempt), ended);
  removeFile(dueFile(repo, job.attempt));
  quietly(() => rmdirSync(join(repo.stateDir, 'due')));
  removeFile(jobFile(repo, 'running', job.attempt));
}

/** There while a job's deadline is near. While its folder exists, the launcher passes on every tool call. */
export const dueFile = (repo: Repo, id: string): string => join(repo.stateDir, 'due', id);

/** Touched by a worker's hooks, so that a run can tell whether any fired. */
export const hookedFile = ({ gitDir }: Repo): string => join(gitDir, 'turnkeeper-hooked');

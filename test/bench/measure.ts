import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const RUNS = Number(process.env.BENCH_RUNS ?? 15);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function time(folder, [program, ...args], { input = '', env = {} } = {}) {
  const options = { cwd: folder.path, env: { ...folder.env, ...env }, input, maxBuffer: 1 << 28 };
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, options);
  return { ms: performance.now() - start, code: status, output: `${stdout}${stderr}` };
}

/**
 * Times one case. `prepare` runs untimed before each call and gives `{ folder, argv, input, env }`. A call that does
 * not print what `expect` matches is an error, so that a broken hook cannot look fast.
 */
export function measure({ name, prepare, expect = /^/, code = 0, baseline, minus, runs = RUNS }) {
  const call = (env = {}, inShell = false) => {
    const { folder, argv, input, env: own } = prepare();
    const result = time(folder, inShell ? ['/bin/sh', '-c', '"$@"; exit', 'sh', ...argv] : argv, {
      input,
      env: { ...own, ...env },
    });
    if (result.code !== code || !expect.test(result.output))
      throw new Error(`${name} exited ${result.code}, and printed: ${result.output.slice(0, 1000)}`);
    return { ...result, folder };
  };
  const { folder } = call();
  const other = (prepared) => time(prepared.folder, prepared.argv, prepared).ms;
  const bare = baseline ?? (() => ({ folder, argv: [process.execPath, '-e', '0'] }));
  // Each call is paired with a bare one, so that a busy moment slows both.
  const samples = Array.from({ length: Math.min(runs, RUNS) }, () => [
    call().ms,
    other(bare()),
    minus ? other(minus()) : 0,
  ]);
  const [ms, unit, without] = [0, 1, 2].map((column) => median(samples.map((sample) => sample[column])));
  return { ms: ms - without, ratio: (ms - without) / unit, ...footprint(folder, call) };
}

/** One more call, in which each git and each Node leaves a line in a file. */
function footprint(folder, call) {
  const [trace, peaks, probe] = ['trace', 'peaks', 'probe.cjs'].map((name) => join(folder.top, name));
  const report = `require('fs').appendFileSync(${JSON.stringify(peaks)}, process.resourceUsage().maxRSS + '\\n')`;
  writeFileSync(probe, `process.on('exit', () => ${report})`);
  const take = (path) => {
    const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
    rmSync(path, { force: true });
    return text;
  };
  const peak = () => Math.max(0, ...take(peaks).split('\n').map(Number)) / 1024;
  const env = { GIT_TRACE2: trace, NODE_OPTIONS: `--require ${probe}` };
  // A shell in between keeps this process's own size out of the figure.
  time(folder, ['/bin/sh', '-c', '"$0" -e 0; true', process.execPath], { env });
  const bare = peak();
  call(env, true);
  const memory = peak();
  return { gits: take(trace).match(/^\S+ \S+ +start /gm)?.length ?? 0, memory: memory && memory - bare };
}

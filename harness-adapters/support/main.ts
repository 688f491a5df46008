import { crashNotice } from '../../hooks/crash.ts';
import type { Verdict } from '../../hooks/event.ts';
import { handle } from '../../hooks/handle.ts';
import { readLimited, writeAll } from '../../lib/base/files.ts';
import { LIMITS } from '../../lib/base/limits.ts';
import { PROBE_ANSWER } from '../../lib/install/hook-line.ts';
import { parseJson } from '../../lib/records/json.ts';
import type { Firing } from './adapter.ts';
import { ADAPTERS } from './all.ts';
import { type Payload, payloadSchema, textOf } from './payload.ts';

/** The files that other harnesses run as well as their own. */
const BORROWED = ['claude', 'cursor'];

function pathOf(file: string): string {
  const [name, shared] = file.split('.');
  return ADAPTERS.find((each) => each.name === name)?.wiring(!!shared).path ?? '';
}

/** One firing of a hook line: payload to event, event to verdict, verdict to the harness's own words. */
export async function main([file = '', given]: string[]): Promise<void> {
  const { env } = process;
  const [firing, owner = ''] = [given as Firing, file.split('.')[0]];
  let protocol = ADAPTERS.find(({ name }) => name === owner)?.protocol;
  let payload: Payload = {};
  let verdict: Verdict = {};
  try {
    payload = parseJson(
      payloadSchema,
      readLimited(0, LIMITS.payload, "The harness's payload"),
      "the harness's payload",
    );
    if (env.TURNKEEPER_PROBE) return writeAll(1, `${PROBE_ANSWER}\n`);
    const caller = BORROWED.includes(owner)
      ? ADAPTERS.find((each) => each.protocol?.recognises?.(payload, env))
      : undefined;
    protocol = caller?.protocol ?? protocol;
    const event = await protocol?.read(firing, payload, env);
    const via = { file, turn: textOf(payload.prompt_id, payload.generation_id, payload.promptId) ?? '', pathOf };
    if (event)
      verdict = await handle({ ...event, via: protocol?.recognises || owner === 'claude' ? via : undefined }, env);
  } catch (error) {
    verdict = { human: crashNotice(error) };
  }
  const answer = protocol?.write(verdict, firing, payload);
  if (answer) writeAll(1, `${answer}\n`);
}

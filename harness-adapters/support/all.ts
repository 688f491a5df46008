import { claude } from '../claude.ts';
import { codex } from '../codex.ts';
import { copilot } from '../copilot.ts';
import { cursor } from '../cursor.ts';
import { gemini } from '../gemini.ts';
import { grok } from '../grok.ts';
import { opencode } from '../opencode.ts';
import { pi } from '../pi.ts';
import type { Adapter } from './adapter.ts';

/** In the order in which they are asked whether a payload is theirs, the surest sign first. */
export const ADAPTERS: Adapter[] = [cursor, grok, copilot, claude, codex, gemini, opencode, pi];

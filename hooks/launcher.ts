import { shellQuote } from '../lib/base/text.ts';
import { RULES } from '../lib/guard/rules.ts';
import { REFUSED } from '../lib/install/hook-line.ts';
import { findNode } from '../lib/install/runtime.ts';

export interface Dialect {
  /** The names under which its lines call the launcher. */
  vias: string[];
  /** What to print to tell the human. Empty where the harness has no such channel. */
  notice(text: string): string;
  /** For a harness that takes silence for an error: a word in its payloads, and what to print instead. */
  silence?: { sign: string; text: string };
}

const BROKEN =
  'turnkeeper is installed in this clone but cannot run, so nothing is being checked. To mend it, run turnkeeper init from its package again.';

/**
 * The script that every hook line sources. It holds no policy: it only spares the start of Node for a tool call in
 * which none of the guard's words occurs, and turns any failure into a pass.
 */
export function launcher(dialects: Dialect[], { folders, tools }: { folders: string[]; tools: string[] }): string {
  const words = [...new Set([...RULES.flatMap((rule) => rule.words), ...folders])];
  // A short word counts only when it ends there, or "form" and "digital" would start Node.
  const patterns = words.map((word) => `*${word}${word.length < 4 ? '[!a-zA-Z]' : ''}*`);
  const silent = dialects.flatMap(({ silence }) =>
    silence ? `*${silence.sign}*) echo ${shellQuote(silence.text)} ;;` : [],
  );
  const notices = dialects.flatMap(({ vias, notice }) =>
    notice(BROKEN) ? `    ${vias.join('|')}) printf '%s\\n' ${shellQuote(notice(BROKEN))} && exit 0 ;;\n` : [],
  );
  return `# Made by turnkeeper init. Hook lines source it with: this folder, who calls, the event, and git's arguments.
set +eu
home=$1
shift
${findNode()}
start() { "$node" "$home/runtime/turnkeeper.cjs" "$@"; }
silence() { case $payload in ${silent.join(' ')} esac; }

if [ "$1" = git ]; then
  [ "$TURNKEEPER_RAN" = "$2" ] && exit 0
  shift
  start git-hook "$@"
  code=$?
  [ $code = 0 ] || [ $code = ${REFUSED} ] && exit $code
  set -- git
elif [ "$2" = pre-tool ]; then
  payload=$(cat)
  # The folder names before the tool's input say nothing about the call.
  case $payload in *'"tool_input"'*) call=\${payload#*'"tool_input"'} ;; *) call=$payload ;; esac
  case $call in
    ${patterns.join('|')}) ;;
    *) case $payload in ${tools.map((tool) => `*'"${tool}"'*`).join('|')}) ;; *) [ -d "$home/due" ] || { silence; exit 0; } ;; esac ;;
  esac
  printf %s "$payload" | start agent-hook "$@" && exit 0
  # A tool call has no channel to the human in every harness, so the turn's end reports the failure.
  silence
  exit 0
else
  start agent-hook "$@" && exit 0
fi

if [ -z "$TURNKEEPER_PROBE" ] && mkdir "$home/told-broken" 2>/dev/null; then
  case $1 in
${notices.join('')}    git) echo ${shellQuote(BROKEN)} >&2 && exit 0 ;;
  esac
  rmdir "$home/told-broken"
fi
`;
}

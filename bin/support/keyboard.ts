import { createInterface } from 'node:readline';
import { sleep } from '../../lib/base/time.ts';

/** Lines that come this close together were pasted, and are one reply. */
const PASTE_GAP = 120;

/** Reads replies at a terminal. Once the person has pressed Ctrl-C or Ctrl-D, `ask` gives undefined. */
export function openKeyboard() {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  let [lines, isClosed, wake] = [[] as string[], false, () => {}];
  terminal.on('line', (line) => lines.push(line) && wake());
  terminal.on('SIGINT', () => terminal.close());
  terminal.on('close', () => {
    isClosed = true;
    wake();
  });

  /** Call it before showing a question, since what was typed earlier is no reply to that. False once they have left. */
  async function settle(): Promise<boolean> {
    await sleep(5);
    lines = [];
    return !isClosed;
  }

  async function ask(prompt: string): Promise<string | undefined> {
    if (isClosed) return undefined;
    terminal.setPrompt(prompt);
    terminal.prompt();
    for (let heard = 0; !isClosed; ) {
      if (lines.length > heard) {
        heard = lines.length;
        await sleep(PASTE_GAP);
      } else if (heard && !terminal.line) return lines.splice(0).join('\n').trim();
      else await new Promise<void>((woken) => (wake = woken));
    }
    return undefined;
  }
  return { settle, ask, close: () => terminal.close() };
}

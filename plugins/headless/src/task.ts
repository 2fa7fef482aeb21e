import { fstatSync } from "node:fs";
import { type Pie, PieError } from "@pie/kernel";
import { decodeText } from "@pie/kernel/node";

const MAX_INPUT_MB = 10;
/** Programs often start pie with an open pipe that they never write to. */
const WAIT_SECONDS = 3;

/** The words of the command line, with any piped text after them. A lone "-" among them waits for that text. */
export async function readTask(words: string[], pie: Pie, signal: AbortSignal): Promise<string> {
  const task = words.filter((word) => word !== "-").join(" ");
  const stats = fstatSync(0);
  const piped =
    stats.isCharacterDevice() && !words.includes("-")
      ? ""
      : await readInput(Boolean(task.trim()) && !words.includes("-"), signal);
  if (piped === undefined) {
    const text = `Nothing came on standard input in ${WAIT_SECONDS} s, so the task goes on without it.`;
    pie.show({ type: "notice", level: "warning", text, hint: "Add - to wait for it, or < /dev/null not to." });
  }
  const whole = [task, piped ?? ""].filter((text) => text.trim()).join("\n\n");
  if (!whole)
    throw new PieError("usage", "pie needs a task.", {
      hint: 'For example: pie "fix the failing test". See pie --help.',
    });
  return whole;
}

async function readInput(optional: boolean, signal: AbortSignal): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  const giveUp = (): void => void process.stdin.destroy();
  const timer = optional ? setTimeout(giveUp, WAIT_SECONDS * 1000) : undefined;
  signal.addEventListener("abort", giveUp);
  try {
    for await (const chunk of process.stdin) {
      clearTimeout(timer);
      size += chunk.length;
      if (size > MAX_INPUT_MB << 20) {
        throw new PieError("input_too_large", `The piped input is over ${MAX_INPUT_MB} MB.`, {
          hint: "Name the file in the task instead.",
        });
      }
      chunks.push(chunk);
    }
  } catch (error) {
    signal.throwIfAborted();
    if (size === 0) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
  }
  const text = decodeText(Buffer.concat(chunks));
  if (text.includes("\0"))
    throw new PieError("input_not_text", "The piped input is not text.", {
      hint: "Name the file in the task instead.",
    });
  return text;
}

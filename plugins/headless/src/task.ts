import { fstatSync } from "node:fs";
import type { Start } from "@pie/cli";
import { type Pie, PieError, untilAborted, within } from "@pie/kernel";
import { decodeText } from "@pie/kernel/node";

const MAX_INPUT_MB = 10;
/** Programs often start pie with an open pipe that they never write to. */
const WAIT_SECONDS = 3;

export interface Task {
  text: string;
  /** The part of it that was on the command line. Only that may attach files. */
  typed: string;
  /** Piped text that was not waited for. */
  late?: Promise<string>;
}

/** The words of the command line, with any piped text after them. A lone "-" among them waits for that text. */
export async function readTask({ words, output, signal }: Start, pie: Pie): Promise<Task> {
  const task = words.filter((word) => word !== "-").join(" ");
  const stats = fstatSync(0);
  const asked = words.includes("-");
  if (stats.isCharacterDevice() && !asked) return joined(task, "");

  const piped = readInput();
  const stirred = new Promise((resolve) => process.stdin.once("data", resolve));
  const began = Promise.race([piped, stirred]).then(() => true);
  if (
    task.trim() &&
    !asked &&
    !(await untilAborted(
      within(WAIT_SECONDS * 1000, began, () => false),
      signal,
    ))
  ) {
    // A person at a terminal wrote this pipe, and can see the wait and end it.
    const wait = stats.isFIFO() && output.terminal.stderr;
    const text = wait
      ? "Waiting for the piped input."
      : `Nothing came on standard input in ${WAIT_SECONDS} s, so the task starts without it.`;
    pie.show({
      type: "notice",
      level: wait ? "info" : "warning",
      text,
      hint: wait ? undefined : "Add - to wait for it, or < /dev/null not to.",
    });
    if (!wait) return { text: task, typed: task, late: piped };
  }
  return joined(task, await untilAborted(piped, signal));
}

function joined(task: string, piped: string): Task {
  const text = [task, piped].filter((part) => part.trim()).join("\n\n");
  if (text) return { text, typed: task };
  throw new PieError("usage", "pie needs a task.", {
    hint: 'For example: pie "fix the failing test". See pie --help.',
  });
}

async function readInput(): Promise<string> {
  const hint = "Name the file in the task instead.";
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MAX_INPUT_MB << 20)
      throw new PieError("input_too_large", `The piped input is over ${MAX_INPUT_MB} MB.`, { hint });
    chunks.push(chunk);
  }
  const text = decodeText(Buffer.concat(chunks));
  if (text.includes("\0")) throw new PieError("input_not_text", "The piped input is not text.", { hint });
  return text;
}

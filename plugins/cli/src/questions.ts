import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";
import { type Answer, conform, messageOf, type Question, type TSchema } from "@pie/kernel";
import { draw } from "./draw.ts";

type Prompt = (text: string) => Promise<string | undefined>;

/** Asks on the terminal itself, which works when standard input is a pipe. */
export async function askOnTerminal(
  question: Question,
  say: (text: string) => void,
  signal?: AbortSignal,
): Promise<Answer> {
  let input: ReadStream;
  try {
    input = new ReadStream(openSync(process.platform === "win32" ? "\\\\.\\CONIN$" : "/dev/tty", "r"));
  } catch {
    return { status: "unavailable" };
  }
  const reader = createInterface({ input, terminal: false, signal });
  const lines = reader[Symbol.asyncIterator]();
  const prompt: Prompt = async (text) => {
    say(text);
    return (await lines.next()).value?.trim();
  };
  try {
    say(`${question.title}\n${question.detail ? `${draw(question.detail)}\n` : ""}`);
    const value = await (question.type === "choice"
      ? choose(question.options, prompt)
      : fillIn(question.fields, prompt));
    return value === undefined ? { status: "dismissed" } : { status: "answered", value };
  } finally {
    reader.close();
    input.destroy();
  }
}

/** Enter alone chooses nothing, so that a stray key cannot approve. */
async function choose(options: { value: string; label: string }[], prompt: Prompt): Promise<string | undefined> {
  let text = `${options.map(({ label }, i) => `  ${i + 1}. ${label}\n`).join("")}> `;
  for (;;) {
    const typed = (await prompt(text))?.toLowerCase();
    if (typed === undefined) return undefined;
    const chosen = options.find(({ value }, i) => typed === String(i + 1) || typed === value.toLowerCase());
    if (chosen) return chosen.value;
    text = `Type a number from 1 to ${options.length}.\n> `;
  }
}

async function fillIn(fields: TSchema, prompt: Prompt): Promise<object | undefined> {
  const form: Record<string, unknown> = {};
  for (const [name, field] of Object.entries<TSchema>(fields.properties ?? {})) {
    const alone = { ...fields, properties: { [name]: field }, required: fields.required?.includes(name) ? [name] : [] };
    for (let complaint = "", asking = true; asking; ) {
      const typed = await prompt(
        `${complaint}${field.description ?? name}${field.type === "boolean" ? " (true or false)" : ""}: `,
      );
      if (typed === undefined) return undefined;
      try {
        Object.assign(form, conform(alone, { [name]: typed || undefined }));
        asking = false;
      } catch (error) {
        complaint = `${messageOf(error)}\n`;
      }
    }
  }
  return form;
}

import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import type { Host, Kernel } from "@pie/kernel";
import type {} from "@pie/models";
import { draw } from "./draw.ts";
import type { Streams } from "./output.ts";

const MAX_LOG_BYTES = 5 << 20;

export const logPath = (home: string): string => join(home, "logs", "pie.log");

/** Notices and questions go to standard error, and detail to the log. */
export class TerminalHost implements Host {
  readonly #kernel: Kernel;
  readonly #streams: Streams;
  #asking: Promise<unknown> = Promise.resolve();
  #logging: Promise<unknown> = Promise.resolve();

  constructor(kernel: Kernel, streams: Streams) {
    this.#kernel = kernel;
    this.#streams = streams;
  }

  readonly show: Host["show"] = (view) => this.#streams.aside(`${draw(view)}\n`);

  /** One question at a time. */
  readonly ask: Host["ask"] = async (question, signal) => {
    if (!this.#streams.terminal.stderr) return { status: "unavailable" };
    const { askOnTerminal } = await import("./questions.ts");
    const asked = this.#asking.then(() => askOnTerminal(question, (text) => this.#streams.aside(text), signal));
    this.#asking = asked.catch(() => {});
    return asked;
  };

  readonly log: Host["log"] = (detail) => {
    const text = `${new Date().toISOString()} [${process.pid}] ${typeof detail === "string" ? detail : inspect(detail)}\n`;
    const redacted = this.#kernel
      .optional("credentials")
      .then((credentials) => credentials?.redact(text) ?? text)
      // No key is known if models.json is broken, and then none is in use.
      .catch(() => text);
    this.#logging = this.#logging.then(async () => append(this.#kernel.home, await redacted)).catch(() => {});
  };

  logged(): Promise<unknown> {
    return this.#logging;
  }
}

function append(home: string, text: string): void {
  const path = logPath(home);
  mkdirSync(join(path, ".."), { recursive: true, mode: 0o700 });
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.old`);
  appendFileSync(path, text, { mode: 0o600 });
}

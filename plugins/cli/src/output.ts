import { isatty } from "node:tty";
import type { View } from "@pie/kernel";
import { draw, printable } from "./draw.ts";
import type { Output } from "./services.ts";

export class Streams implements Output {
  readonly terminal: Output["terminal"];
  readonly #stdout: NodeJS.WriteStream;
  #batch = "";
  /** Standard output and error share a screen, and a line there is unfinished. */
  #midLine = false;
  #wroteErrors = false;

  constructor(stdout: NodeJS.WriteStream, onError: (error: NodeJS.ErrnoException) => void) {
    this.#stdout = stdout.on("error", onError);
    this.terminal = { stdout: Boolean(stdout.isTTY), stderr: isatty(2) };
  }

  write(text: string): void {
    if (!text) return;
    this.#midLine = this.terminal.stdout && !text.endsWith("\n");
    this.#send(this.terminal.stdout ? printable(text) : text);
  }

  json(value: unknown): void {
    // Some line readers also split on the Unicode separators, and terminals obey the C1 controls.
    const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    this.#send(`${JSON.stringify(value).replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, escaped)}\n`);
  }

  view(view: View): void {
    this.write(`${draw(view).replace(/\n$/, "")}\n`);
  }

  progress(line: string): void {
    const width = (process.stderr.columns || 80) - 1;
    const flat = printable(line.slice(0, width * 2)).replace(/[\n\t]+/g, " ");
    const cut = flat.length > width ? `${flat.slice(0, width - 1).toWellFormed()}…` : flat;
    this.#toStderr(process.stderr.hasColors?.() ? `\x1b[2m${cut}\x1b[22m\n` : `${cut}\n`);
  }

  /** Text for the user that is no part of the result. */
  aside(text: string): void {
    this.#toStderr(printable(text));
  }

  /** Settles once a slow reader has taken everything. */
  async drain(): Promise<void> {
    this.#flush();
    const streams = this.#wroteErrors ? [this.#stdout, process.stderr] : [this.#stdout];
    await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write("", resolve))));
  }

  #toStderr(text: string): void {
    this.#flush();
    if (!this.#wroteErrors) process.stderr.on("error", () => {});
    process.stderr.write(this.#midLine ? `\n${text}` : text);
    this.#wroteErrors = true;
    this.#midLine = false;
  }

  /** The deltas of one network packet go out in one write. */
  #send(text: string): void {
    if (!this.#batch) queueMicrotask(() => this.#flush());
    this.#batch += text;
  }

  #flush(): void {
    if (this.#batch) this.#stdout.write(this.#batch);
    this.#batch = "";
  }
}

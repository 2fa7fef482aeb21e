import type { Readable } from "node:stream";
import { Excerpt, type Output } from "./excerpt.ts";
import { LiveOutput } from "./live.ts";
import { PlainText } from "./plain-text.ts";
import { Redraws } from "./redraws.ts";
import type { SpillFolder } from "./spill.ts";

/** Reads a command's output as it comes, cleans it, and keeps what has not been taken. */
export class Capture {
  /** Every stream has closed. */
  readonly closed: Promise<unknown>;
  readonly #streams: Readable[];
  readonly #spills: SpillFolder;
  readonly #redraws = new Redraws();
  #unread: Excerpt;
  #live?: LiveOutput;

  constructor(streams: Readable[], spills: SpillFolder) {
    this.#streams = streams;
    this.#spills = spills;
    this.#unread = new Excerpt(spills);
    this.closed = Promise.all(streams.map((stream) => this.#read(stream)));
  }

  /** What is new since the last time. */
  take(): Output {
    this.#unread.append(this.#redraws.flush());
    const output = this.#unread.output();
    this.#unread = new Excerpt(this.#spills);
    return output;
  }

  /** Shows the user what arrives until the work is done. */
  async showDuring<T>(work: Promise<T>, update: (delta: string) => void): Promise<T> {
    const live = (this.#live = new LiveOutput(update));
    try {
      return await work;
    } finally {
      this.#live = undefined;
      live.flush();
    }
  }

  close(): void {
    for (const stream of this.#streams) stream.destroy();
  }

  async #read(stream: Readable): Promise<void> {
    const plain = new PlainText();
    stream.on("data", (bytes: Buffer) => this.#add(plain.push(bytes)));
    await new Promise((resolve) => stream.once("close", resolve));
    this.#add(plain.end());
  }

  #add(text: string): void {
    if (text === "") return;
    this.#live?.push(text);
    this.#unread.append(this.#redraws.push(text));
  }
}

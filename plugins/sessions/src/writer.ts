import { closeSync, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { messageOf, PieError } from "@pie/kernel";

/**
 * Appends records to one file, each before `append` returns, so that a kill loses none. What cannot be written is
 * reported at once, kept, and tried again with the next record.
 */
export class Writer {
  readonly #path: string;
  readonly #onFailure: (error: PieError) => void;
  #opening: object[];
  #unwritten: Buffer[] = [];
  #fd?: number;
  #failure?: PieError;

  /** The file is not touched before the first record; `opening` goes in ahead of that. */
  constructor(path: string, opening: object[], onFailure: (error: PieError) => void) {
    this.#path = path;
    this.#opening = opening;
    this.#onFailure = onFailure;
  }

  /** With no record, it writes only the opening. */
  append(...records: object[]): void {
    for (const item of [...this.#opening, ...records]) this.#unwritten.push(Buffer.from(`${JSON.stringify(item)}\n`));
    this.#opening = [];
    const failedBefore = this.#failure;
    this.#flush();
    if (this.#failure && !failedBefore) this.#onFailure(this.#failure);
  }

  close(): void {
    if (this.#failure) this.#flush();
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
    if (this.#failure) throw this.#failure;
  }

  #flush(): void {
    let done = 0;
    try {
      const fd = (this.#fd ??= this.#open());
      for (let bytes = this.#unwritten[done]; bytes; bytes = this.#unwritten[done]) {
        const written = writeSync(fd, bytes);
        if (written < bytes.length) this.#unwritten[done] = bytes.subarray(written);
        else done++;
      }
      this.#failure = undefined;
    } catch (cause) {
      const hint = "pie tries again with each new entry, and when it exits.";
      this.#failure = new PieError("not_saved", `The conversation is not saved to ${this.#path}: ${messageOf(cause)}`, {
        cause,
        hint,
      });
    }
    this.#unwritten = this.#unwritten.slice(done);
  }

  #open(): number {
    const fd = openSync(this.#path, "a+", 0o600);
    const { size } = fstatSync(fd);
    const last = Buffer.from("\n");
    if (size > 0) readSync(fd, last, 0, 1, size - 1);
    // A line that a crash tore must not swallow the next one.
    if (last.toString() !== "\n") this.#unwritten.unshift(Buffer.from("\n"));
    return fd;
  }
}

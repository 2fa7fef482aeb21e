import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Two file descriptors. */
export type Pipe = { read: number; write: number };

const BATCH = 64;

/**
 * Real pipes. What Node calls a pipe is a socket, on which Linux refuses `echo x > /dev/stderr`. Only `mkfifo` can make
 * a real one, so they are made many at a time.
 */
export class Pipes {
  readonly #temp: string;
  readonly #spare: Pipe[] = [];

  constructor(temp: string) {
    this.#temp = temp;
  }

  /** The caller closes both ends. Gives nothing where none is needed, or none can be made. */
  take(): Pipe | undefined {
    if (process.platform !== "linux") return undefined;
    try {
      if (this.#spare.length === 0) this.#refill();
    } catch {
      // A full or read-only temporary folder must not stop commands.
    }
    return this.#spare.pop();
  }

  close(): void {
    for (const { read, write } of this.#spare.splice(0)) {
      closeSync(read);
      closeSync(write);
    }
  }

  #refill(): void {
    const folder = mkdtempSync(join(this.#temp, "pie-pipes-"));
    try {
      const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
      execFileSync("mkfifo", paths, { env: { PATH: "/usr/bin:/bin" }, stdio: "ignore" });
      for (const path of paths) {
        const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
        this.#spare.push({ read, write: openSync(path, constants.O_WRONLY) });
      }
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}

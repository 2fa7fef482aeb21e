import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, type Pie } from "@pie/kernel";
import { privateSubfolder } from "../private-folder.ts";

const MAX_MEGABYTES = 10;
const MAX_BYTES = MAX_MEGABYTES * 1_000_000;
const MAX_FILES = 20;

let folders = 0;

/** Where one conversation keeps output that was too long to show. Old files make way for new ones. */
export class SpillFolder {
  readonly #pie: Pie;
  readonly #name = `output-${++folders}`;
  #count = 0;

  constructor(pie: Pie) {
    this.#pie = pie;
  }

  nextPath(): string {
    const folder = privateSubfolder(this.#pie, this.#name);
    this.#count++;
    rmSync(join(folder, `${this.#count - MAX_FILES}.txt`), { force: true });
    return join(folder, `${this.#count}.txt`);
  }
}

/** One file of output, up to a cap. A failure to write it is remembered, never thrown. */
export class Spill {
  readonly #folder: SpillFolder;
  #path?: string;
  #failure?: string;
  #offered = 0;

  constructor(folder: SpillFolder) {
    this.#folder = folder;
  }

  get path(): string | undefined {
    return this.#failure ? undefined : this.#path;
  }

  /** Tells the model what can be found where. */
  get note(): string {
    if (this.#failure) return `They could not be saved: ${this.#failure}`;
    return `${this.#offered > MAX_BYTES ? `The first ${MAX_MEGABYTES} MB are` : "The whole output is"} in ${this.#path}`;
  }

  write(bytes: Buffer): void {
    const room = MAX_BYTES - this.#offered;
    this.#offered += bytes.length;
    if (room <= 0 || this.#failure) return;
    try {
      this.#path ??= this.#folder.nextPath();
      appendFileSync(this.#path, bytes.subarray(0, room), { mode: 0o600 });
    } catch (error) {
      this.#failure = messageOf(error);
    }
  }
}

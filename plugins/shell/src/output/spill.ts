import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@pie/kernel";
import { type Owner, PrivateFolder } from "../private-folder.ts";

const MAX_MEGABYTES = 10;
const MAX_BYTES = MAX_MEGABYTES * 1_000_000;
const MAX_FILES = 20;

/** Where one conversation keeps output that was too long to show. Old files make way for new ones. */
export class SpillFolder {
  readonly #folder: PrivateFolder;
  #count = 0;

  constructor(owner: Owner) {
    this.#folder = new PrivateFolder(owner);
  }

  nextPath(): string {
    const folder = this.#folder.path();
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

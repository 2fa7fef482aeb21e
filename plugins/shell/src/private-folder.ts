import { existsSync, lstatSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Pie } from "@pie/kernel";

export type Owner = Pick<Pie, "env" | "onUnload">;

const PREFIX = "pie-command-output-";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

export const tempFolder = ({ env }: Owner): string => resolve(env.TMPDIR || tmpdir());

/** A temporary folder that only the user can enter. It is made on first need, and removed when the plugin unloads. */
export class PrivateFolder {
  readonly #owner: Owner;
  #path?: string;

  constructor({ env, onUnload }: Owner) {
    this.#owner = { env, onUnload };
  }

  path(): string {
    // A command may have emptied the temporary folder.
    if (this.#path && existsSync(this.#path)) return this.#path;
    const temp = tempFolder(this.#owner);
    const path = mkdtempSync(join(temp, PREFIX));
    this.#owner.onUnload(() => rmSync(path, { recursive: true, force: true }));
    removeAbandoned(temp);
    return (this.#path = path);
  }
}

/** A pie that was killed could not remove its own. */
function removeAbandoned(temp: string): void {
  for (const name of readdirSync(temp).filter((entry) => entry.startsWith(PREFIX))) {
    const path = join(temp, name);
    try {
      const { uid, mtimeMs } = lstatSync(path);
      const ours = uid === (process.getuid?.() ?? uid);
      if (ours && Date.now() - mtimeMs > ABANDONED_AFTER_MS) rmSync(path, { recursive: true });
    } catch {
      // Another pie got there first.
    }
  }
}

import { statSync } from "node:fs";
import { type Conversation, type Entry, type Host, messageOf, type Pie, PieError } from "@pie/kernel";
import type { Store } from "@pie/store";
import { folderFor, idOf, newId, pathFor } from "./folder.ts";
import { type Contents, headerLine, readContents } from "./format.ts";
import { Writer } from "./writer.ts";

/** A conversation, bound for good to one file. */
export interface Held {
  conversation: Conversation;
  path?: string;
  /** Makes its file now, rather than with its next entry. */
  create?(): void;
  /** Throws, and keeps the file, while some of the conversation cannot be saved. */
  close(): void;
}

export const inUse = (path: string, advice = ""): PieError =>
  new PieError("session_locked", `Another pie is using the conversation ${idOf(path)}.`, {
    hint: `${advice}If none is running, here or on another machine, remove ${path}.lock`,
  });

/** Opens conversations for one host. With no store they are read, and nothing is locked or written. */
export class Holder {
  readonly pie: Pie;
  readonly host: Host;
  readonly #store?: Store;

  constructor(pie: Pie, host: Host = pie, store?: Store) {
    this.pie = pie;
    this.host = host;
    this.#store = store;
  }

  warn(text: string): void {
    this.host.show({ type: "notice", level: "warning", text });
  }

  read(path: string): Contents {
    const contents = readContents(path);
    const lines = contents.damagedLines.slice(0, 10).join(", ");
    if (lines) this.warn(`Skipped what is damaged in ${path}: line ${lines}.`);
    return contents;
  }

  /** A new conversation, which may start as a copy of another's entries. */
  start(copy?: { forkOf: string; entries: Entry[] }, folder = folderFor(this.pie), cwd = this.pie.cwd): Held {
    return this.take(pathFor(folder, newId()), { ...copy, cwd }) ?? this.start(copy, folder, cwd);
  }

  /** The conversation at the path, which is started if there is none; or nothing, if it is in use. */
  take(path: string, fresh: { cwd: string; forkOf?: string; entries?: Entry[] } = this.pie): Held | undefined {
    const release = this.#lock(path);
    if (!release) return undefined;
    try {
      // Only under the lock is it certain whether the file exists.
      if (sizeOf(path)) return this.#bind(path, this.read(path).entries, [], release);
      const { cwd, forkOf, entries = [] } = fresh;
      const header = headerLine({ id: idOf(path), cwd, time: Date.now(), forkOf });
      return this.#bind(path, entries, [header, ...entries], release);
    } catch (error) {
      release();
      throw error;
    }
  }

  #bind(path: string, entries: Entry[], opening: object[], release: () => void): Held {
    const options = { id: idOf(path), entries, host: this.host };
    if (!this.#store) return { conversation: this.pie.open(options), close() {} };
    const report = (text: string, hint?: string): void =>
      this.host.show({ type: "notice", level: "error", text, hint });
    const writer = new Writer(path, opening, (error) => report(error.message, error.details.hint));
    let sizeWhenClosed: number | undefined;
    const close = (): void => {
      writer.close();
      sizeWhenClosed = sizeOf(path);
      release();
    };
    // A plugin may log something after a switch. It goes to its own file, if nobody has taken that since.
    const saveLate = (entry: Entry): void => {
      const again = this.#lock(path);
      try {
        if (!again || sizeOf(path) !== sizeWhenClosed)
          return report(`A "${entry.kind}" entry came after ${options.id} was closed, and is not saved.`);
        writer.append(entry);
        close();
      } finally {
        again?.();
      }
    };
    const save = (entry: Entry): void => (sizeWhenClosed === undefined ? writer.append(entry) : saveLate(entry));
    this.pie.onUnload(release);
    return { conversation: this.pie.open({ ...options, save }), path, create: () => writer.append(), close };
  }

  #lock(path: string): (() => void) | undefined {
    try {
      return this.#store ? this.#store.tryLock(path) : () => {};
    } catch (cause) {
      const hint = "Mend that, set PIE_HOME, or give --no-session.";
      throw new PieError("not_saved", `Cannot store the conversation: ${messageOf(cause)}`, { cause, hint });
    }
  }
}

function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch (error) {
    if (/^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) return 0;
    throw error;
  }
}

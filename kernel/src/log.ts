import type { Message } from "./messages.ts";
import type { Offer } from "./plugin.ts";

/** What each kind of entry holds. A plugin adds its own with `declare module "@pie/kernel"`. */
export interface Entries {
  message: Message;
  /** The system prompt and tools, which stand until the next reset. */
  offer: Offer;
  /** The past, rewritten: ids of message entries to keep, and new messages. */
  reset: { reason: string; messages: (number | Message)[] };
}

export interface Entry<Data = unknown> {
  /** Counts up from 1. */
  id: number;
  /** 0 for the first entry of a branch from nothing. */
  parent: number;
  /** Milliseconds since 1970. */
  time: number;
  kind: string;
  data: Data;
}

export interface LogOptions {
  id?: string;
  /** What was stored before, oldest first. The conversation goes on from the last. */
  entries?: Iterable<Entry>;
  /** Called with each new entry before anything else happens. */
  save?: (entry: Entry) => void;
}

/** A conversation's only history: entries are appended, each linked to its parent, and never changed. */
export class Log {
  readonly id: string;
  readonly #entries = new Map<number, Entry>();
  readonly #save: LogOptions["save"];
  #latest = new Map<string, Entry>();
  #branch: Entry[] = [];
  #highest = 0;

  constructor({ id = Math.random().toString(36).slice(2), entries = [], save }: LogOptions = {}) {
    this.id = id;
    this.#save = save;
    for (const entry of entries) {
      // An entry whose parent was lost follows the one stored before it, so that only the lost one is missed.
      const linked = entry.parent === 0 || this.#entries.has(entry.parent);
      if (entry.id <= this.#highest) continue;
      this.#entries.set(entry.id, linked ? entry : { ...entry, parent: this.#highest });
      this.#highest = entry.id;
    }
    this.moveTo(this.#highest);
  }

  /** From the root to the present. It stays the same array until `moveTo`. */
  get branch(): readonly Entry[] {
    return this.#branch;
  }

  /** Those of every branch, oldest first. */
  get entries(): Iterable<Entry> {
    return this.#entries.values();
  }

  get(id: number): Entry | undefined {
    return this.#entries.get(id);
  }

  /** The data of the branch's newest entry of a kind. */
  last<K extends string>(kind: K): (K extends keyof Entries ? Entries[K] : unknown) | undefined {
    return this.#latest.get(kind)?.data as K extends keyof Entries ? Entries[K] : unknown;
  }

  append<K extends keyof Entries>(kind: K, data: Entries[K]): Entry {
    const entry = { id: this.#highest + 1, parent: this.#branch.at(-1)?.id ?? 0, time: Date.now(), kind, data };
    this.#save?.(entry);
    this.#entries.set(++this.#highest, entry);
    this.#branch.push(entry);
    this.#latest.set(kind, entry);
    return entry;
  }

  /** Makes an earlier entry the present; what is appended next starts a branch there. */
  moveTo(id: number): void {
    this.#branch = [];
    for (let entry = this.get(id); entry; entry = this.get(entry.parent)) this.#branch.push(entry);
    this.#latest = new Map(this.#branch.reverse().map((entry) => [entry.kind, entry]));
  }
}

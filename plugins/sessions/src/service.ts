import type { Conversation, Host, Log, Usage } from "@pie/kernel";

export interface Session {
  /** The one in use now. */
  readonly conversation: Conversation;
  /** Lets go of the file. It throws if some of the conversation could not be saved. */
  close(): void;
}

/** A conversation as its file has it now. What is logged to it is not saved. */
export interface Reading {
  log: Log;
  path: string;
  /** When it was last written to. */
  time: number;
}

/** With no `id`, `path` or `latest`, the flags choose. */
export interface OpenOptions {
  /** An id, the start of one, or a name. It must exist. */
  id?: string;
  /** The file of a `Reading`. */
  path?: string;
  /** The one last written to in this working directory. */
  latest?: boolean;
  /** Throws `session_not_found` rather than start one, and `session_locked` rather than fork. */
  existing?: true;
  host?: Host;
  /** Ends the question of which one to open. */
  signal?: AbortSignal;
  /** Told when a slash command puts another conversation in this one's place. Without it, those commands refuse. */
  follow?: (conversation: Conversation) => void;
}

declare module "@pie/kernel" {
  interface Services {
    sessions: {
      /** A stored conversation, or a new one. Each entry is on disk as soon as it is logged. */
      open(options?: OpenOptions): Promise<Session>;
      /** What a global pattern matches within the lines of all stored conversations written to since a time. */
      scan(pattern: RegExp, since: number): Set<string>;
      /** One by its id or name, or those begun in or below a folder, newest first. It takes no lock. */
      read(which: { id: string } | { within: string }): Promise<Iterable<Reading>>;
    };
  }

  interface Entries {
    /** The newest on any branch names the conversation; an empty one takes the name away. */
    name: { name: string };
    /** The newest on any branch stands for its entry; an empty one takes the label away. */
    label: { entry: number; label: string };
    /** A rewind to its parent. `filesAt` is the entry whose files were left in place. */
    move: { from: number; filesAt?: number };
    /** What it cost to sum up the branch that ended at `from`. The summary is the next message. */
    "branch-summary": { from: number; usage: Usage };
  }
}

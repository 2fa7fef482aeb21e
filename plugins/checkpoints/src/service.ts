import type { Conversation, Entry, Host, Log } from "@pie/kernel";

export interface FileChange {
  /** Relative to the workspace. */
  path: string;
  change: "added" | "changed" | "deleted";
  /** A file tool touched it; otherwise a command did, or the user in mid-run. */
  byTool: boolean;
}

/** How the files follow a move in the conversation's tree. Entries are named by id, and 0 is the very start. */
export interface Checkpoints {
  /** The entries, of whichever branch, that made the files what they are now. A fork needs them to undo. */
  history: (log: Log) => Entry[];
  /** What would change if the files went from how they were at the log's present entry to how they were at another. */
  preview: (log: Log, to: number) => Promise<FileChange[]>;
  /**
   * Makes that change, keeps what was changed since by others, and shows what it did. Call it before moving the log;
   * call what it returns after, so that the restore is logged on the new branch and can itself be undone. A conflict
   * throws before anything is changed, unless `force` overwrites it or `skip` keeps it.
   */
  restore: (
    conversation: Conversation,
    to: number,
    host: Host,
    choices?: { force?: boolean; skip?: boolean },
  ) => Promise<() => void>;
  /** Deletes the checkpoints of a conversation that is gone, but for those that a stored one also has. */
  forget: (entries: Iterable<Entry>) => Promise<void>;
}

declare module "@pie/kernel" {
  interface Services {
    checkpoints: Checkpoints;
  }
}

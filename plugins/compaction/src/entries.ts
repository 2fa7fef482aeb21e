import type { Usage } from "@pie/kernel";

/** Paths, the most recently used last. */
export type Touched = { changed: string[]; read: string[] };

declare module "@pie/kernel" {
  interface UserMessage {
    /** On a summary: the files that the steps behind it touched. */
    touched?: Touched;
  }

  interface Entries {
    /** What a request outside the history, such as one for a summary, used. */
    usage: Usage;
  }
}

/** One word of a command. */
export interface Word {
  /** As it was written. */
  text: string;
  /** Without its quotes. Absent if only running the command would tell. */
  value?: string;
  /** The shell will replace it with the file names that it matches. */
  glob?: boolean;
  /** The value starts with `~`, which stands for the user's home. */
  fromHome?: boolean;
}

/** One program with its arguments. A wrapper such as `env` or `bash -c` is one part, and what it runs is another. */
export interface Part {
  assignments: Word[];
  /** Empty if it only sets variables. */
  words: Word[];
  /** It does nothing but run the parts that were found in it. */
  transparent?: boolean;
}

export interface Script {
  parts: Part[];
  redirects: { access: "read" | "write"; target: Word }[];
  /** Why it may run more than its parts. Empty if it was understood. */
  doubts: string[];
  /** It is only commands joined by `|`, `;`, `&&`, `||` and newlines, with no expansion but `~` and globs. */
  plain: boolean;
}

declare module "@pie/kernel" {
  interface Services {
    /** Takes apart a command for the user's shell. It runs nothing. */
    shellParser: { parse: (command: string) => Promise<Script> };
  }
}

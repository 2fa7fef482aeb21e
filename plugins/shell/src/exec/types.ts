import type { Readable, Writable } from "node:stream";
import type { Context } from "@pie/kernel";

/** pie's one process supervisor. To wrap it, change the spec and pass it on. */
export interface Exec {
  /** Settles once the program has started, or throws a PieError that says why it could not. */
  spawn(spec: ProcessSpec): Promise<Child>;
}

export interface ProcessSpec {
  /** A path, or a name on PATH. No shell reads it or the arguments. */
  program: string;
  args?: readonly string[];
  /** By default, pie's working folder. */
  cwd?: string;
  /** Added to the user's environment, after the secrets have been taken out. `undefined` removes a variable. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Without this, the program reads an empty input. */
  pipeInput?: boolean;
  /** Sends its errors to `stdout` too, in the order written. Windows cannot, and leaves them on `stderr`. */
  mergeOutput?: boolean;
  /** On Windows, passes the arguments without quoting them. */
  verbatimArgs?: boolean;
  /** Whom it runs for: pass the tool's context. That conversation's mode then binds it, and its user is asked. */
  asker?: Pick<Context, "ask" | "show"> & Partial<Pick<Context, "conversation">>;
  /** Runs it outside any sandbox. Only for what the user has approved or configured, never on the model's word. */
  unconfined?: boolean;
}

/** With its folder and its whole environment. */
export type FullSpec = Omit<ProcessSpec, "asker"> & { cwd: string };

/** A command line, and what came of it so far. */
export type Outcome = { command: string; output: string; failed: boolean };

/** One of the two is null. */
export type Exit = { code: number | null; signal: NodeJS.Signals | null };

/** A program in a session and process group of its own. Read both outputs from the start: a full pipe blocks it. */
export interface Child {
  /** In a sandbox with process ids of its own, that of the sandbox. To end the program, use `stop`. */
  pid: number;
  stdin?: Writable;
  stdout: Readable;
  /** Absent when it is merged into `stdout`. */
  stderr?: Readable;
  /** The program itself has ended. Its output may still be on the way. */
  exited: Promise<Exit>;
  /** So has all that it left in its group. */
  finished: Promise<void>;
  /** Ends it and all that it started: SIGTERM, then SIGKILL a second later. */
  stop(): Promise<void>;
  /** Words for the model, if a sandbox stood in the way. */
  explain?(outcome: Outcome): string | undefined;
}

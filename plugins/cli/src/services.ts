import type { Conversation, Host, Kernel, View } from "@pie/kernel";
import type { CodeOptions } from "@pie/kernel/node";

/** What the `pie` program hands to the cli plugin. */
export interface Launcher {
  kernel: Kernel;
  version: string;
  argv: string[];
  /** The real standard output; `process.stdout` is standard error. */
  stdout: NodeJS.WriteStream;
  /** The folders of the plugins that come with pie. */
  shipped: string[];
  code: CodeOptions;
}

/** Standard output and error. On a terminal, control characters in the text are shown rather than obeyed. */
export interface Output {
  /** Whether each stream is a terminal. */
  terminal: { stdout: boolean; stderr: boolean };
  write: (text: string) => void;
  /** Draws a view on standard output. */
  view: (view: View) => void;
  /** One line of JSON on standard output. */
  json: (value: unknown) => void;
  /** A line of progress on standard error, cut to the terminal's width. */
  progress: (line: string) => void;
}

/** What a mode is started with. */
export interface Start {
  /** The words of the command line that are not flags. */
  words: string[];
  output: Output;
  /** Fires on Ctrl+C or a signal to stop. Open conversations are aborted with it. */
  signal: AbortSignal;
  /** The conversation that the flags name. `host` replaces the terminal's way of asking or showing. */
  open: (host?: Partial<Pick<Host, "ask" | "show">>) => Promise<Conversation>;
}

/** A front end, chosen with `--mode NAME`. It gives the exit code; what it throws is reported in its format. */
export type Mode = (start: Start) => Promise<number>;

declare module "@pie/kernel" {
  interface Services {
    cli: { main(launcher: Launcher): Promise<number> };
    [name: `mode:${string}`]: Mode;
  }
}

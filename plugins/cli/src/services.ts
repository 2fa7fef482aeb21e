import type { Conversation, Host, Kernel, Manifest, PluginSource, TObject, View } from "@pie/kernel";
import type { CodeOptions } from "@pie/kernel/node";

/** What the `pie` program hands to the cli plugin. */
export interface Launcher {
  kernel: Kernel;
  version: string;
  argv: string[];
  /** The real standard output; `process.stdout` is standard error. */
  stdout: NodeJS.WriteStream;
  /** pie's own folder of code, docs and bundled packages. */
  distribution: string;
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
  /**
   * The conversation that the flags name. `host` replaces the terminal's way of asking or showing. `follow` is told
   * of each conversation that a slash command puts in its place; without it, such commands refuse.
   */
  open: (host?: Partial<Pick<Host, "ask" | "show">>, follow?: (next: Conversation) => void) => Promise<Conversation>;
}

/** A front end, chosen with `--mode NAME`. It gives the exit code; what it throws is reported in its format. */
export type Mode = (start: Start) => Promise<number>;

/** A plugin on disk. Nothing of it has run. */
export interface Candidate {
  /** Its identity: "files" for @pie/files, else its package's or file's name. */
  name: string;
  path: string;
  package?: { name?: string; version?: string; description?: string };
  /** Its package's manifest. */
  manifest?: Manifest;
  /** The file to run, if the manifest names no built code. */
  entry?: string;
  /** Its manifest is known to be sound and to fit this kernel, so start-up need not check it again. */
  checked?: boolean;
  /** Why it cannot be read. */
  defect?: string;
}

export interface Found extends Candidate {
  /** In rising order: a later one hides an earlier one of its name. */
  source: "builtin" | "global" | "project" | "configured";
  enabled: boolean;
  hidden: boolean;
}

/** What decides which plugins and settings are in force. */
export interface Loader extends Pick<Launcher, "version" | "distribution" | "code"> {
  /** The folder that has, or would have, this project's .pie, and any `nearer` one whose .pie was passed over. */
  project: { folder: string; trusted: boolean; nearer?: string };
  /** Gives the work the project's .pie to write to. It throws if the project holds things that the user has not trusted. */
  changeProject: <T>(work: (folder: string) => Promise<T>) => Promise<T>;
  /** The flags that every command line takes. */
  commonFlags: TObject;
  found: () => Found[];
  /** All of the settings in force, merged. */
  settings: () => Record<string, unknown>;
  /** Reads a file or folder as `-e` does; `built` prefers a package's bundle to its source. */
  locate: (path: string, built?: boolean) => Candidate;
  /** Its manifest and code, or a PieError. */
  read: (candidate: Candidate) => Promise<PluginSource>;
  /** Reads settings and plugins again. Loose plugins, and packages that changed, are unloaded and loaded afresh. */
  reload: () => Promise<void>;
}

/** Where installed packages come from; @pie/packages offers it. */
export interface Installer {
  /** What is installed for a .pie folder. It uses no network. */
  installed: (folder: string) => Promise<Candidate[]>;
  /** Fetches a source such as npm:name for this run only. */
  borrow: (source: string) => Promise<Candidate>;
  /** If a plugin that is not in force has this, says how to get it, by throwing; or gets it and answers true. */
  supply: (wanted: { words?: string[]; flag?: string; service?: string }) => Promise<boolean>;
}

declare module "@pie/kernel" {
  interface Services {
    cli: { main(launcher: Launcher): Promise<number> };
    loader: Loader;
    installer: Installer;
    [name: `mode:${string}`]: Mode;
  }
}

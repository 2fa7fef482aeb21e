import type { Call, Context, Conversation, Host } from "@pie/kernel";

/** What the operating system should let a command do. Paths are real and absolute, and need not exist. */
export interface Confinement {
  /** Empty in a mode in which the workspace must not change. The sandbox adds its own temporary folder and caches. */
  writable: string[];
  /** Places inside those that stay as they are, and must not be created. */
  readOnly: string[];
  /** Places that cannot be read. */
  hidden: string[];
  /** "ask" goes through the proxy, which consults `mayReach`. */
  network: "ask" | "open" | "closed";
  /** Ports of this machine that commands may connect to. */
  ports: number[];
}

/** Whom a command runs for, and who can be asked about it. */
export type Asker = Pick<Host, "ask" | "show"> & { conversation?: Conversation };

/** The rules in force. File tools, commands and the proxy all answer to this one source. */
export interface Policy {
  /** Nothing under --yolo. */
  confinement: (conversation?: Conversation) => Promise<Confinement | undefined>;
  /** Asks about a new host once, and keeps the answer. */
  mayReach: (host: string, port: number, asker: Asker) => Promise<boolean>;
  /** The same, but gives nothing for yes, and for no the reason, with the `--allow` rule that would grant it. */
  refusalOf: (host: string, port: number, asker: Asker) => Promise<string | undefined>;
  /** Puts every conversation of this process under a mode, also under --yolo. Returns what takes it away. */
  restrict: (restriction: Restriction) => () => void;
  /** Ends all that `exec` has running, which keeps the rights that it started with. Says whether there was any. */
  stopProcesses: () => Promise<boolean>;
}

/** A mode such as planning. */
export interface Restriction {
  /** While this holds, commands get no writable place. */
  active: () => boolean;
  /** Says why the mode forbids a call, before any rule is consulted. */
  refuse: (call: Readonly<Call>, context: Context) => Promise<string | undefined>;
}

/**
 * Offered by @pie/sandbox. Without it, or while it is not active, permissions stand in: a tool's command that has passed
 * the gate must then run even if `writable` is empty, as `ls` does in plan mode and anything does in the user's home.
 */
export interface Sandbox {
  /** Finds out once, and only when asked, whether commands can be confined on this machine. */
  status: () => Promise<{ active: true; kind: string } | { active: false; reason: string; remedy: string }>;
  /** The temporary folder that commands see, by its path outside. File tools may write there too. */
  tempFolder: () => string;
  /** Ends every confined process, daemons too, since each keeps the rights it started with. Says if any was running. */
  endAll: () => Promise<boolean>;
}

declare module "@pie/kernel" {
  interface Services {
    policy: Policy;
    sandbox: Sandbox;
  }
}

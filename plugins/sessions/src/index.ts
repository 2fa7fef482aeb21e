import { type Conversation, definePlugin, type Host } from "@pie/kernel";
import { checks } from "./checks.ts";
import { Flags, openSession } from "./open.ts";

export interface Session {
  conversation: Conversation;
  /** Lets go of the file. It throws if some of the conversation could not be saved. */
  close(): void;
}

/** With neither `id` nor `latest`, the flags choose. */
export interface OpenOptions {
  /** An id, the start of one, or a name. */
  id?: string;
  /** The one last written to in this working directory. */
  latest?: boolean;
  /** Throws `session_not_found` rather than start one, and `session_locked` rather than fork. */
  existing?: true;
  host?: Host;
}

declare module "@pie/kernel" {
  interface Services {
    sessions: {
      /** The stored conversation that the flags name, or a new one. Each entry is on disk as soon as it is logged. */
      open(options?: OpenOptions): Promise<Session>;
    };
  }
}

export default definePlugin({
  needs: { store: "@pie/store" },
  flags: Flags,
  checks,
  services: { sessions: (pie) => ({ open: (options) => openSession(pie, options) }) },
});

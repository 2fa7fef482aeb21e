import { type Conversation, definePlugin, type Host } from "@pie/kernel";
import { checks } from "./checks.ts";
import { Flags, openSession } from "./open.ts";

export interface Session {
  conversation: Conversation;
  /** Lets go of the file. It throws if some of the conversation could not be saved. */
  close(): void;
}

declare module "@pie/kernel" {
  interface Services {
    sessions: {
      /** The stored conversation that the flags name, or a new one. Each entry is on disk as soon as it is logged. */
      open(host?: Host): Promise<Session>;
    };
  }
}

export default definePlugin({
  needs: { store: "@pie/store" },
  flags: Flags,
  checks,
  services: { sessions: (pie) => ({ open: (host) => openSession(pie, host) }) },
});

import { definePlugin } from "@pie/kernel";
import { commands, slash } from "./commands.ts";
import { Flags, openSession } from "./open.ts";
import { scan } from "./scan.ts";

export type * from "./service.ts";

export default definePlugin({
  needs: { store: "@pie/store" },
  flags: Flags,
  commands,
  slash,
  checks: {
    folder: {
      description: "Conversations can be stored.",
      run: async (pie) => (await import("./on-demand.ts")).checkFolder(pie),
    },
  },
  services: {
    sessions: (pie) => ({
      open: (options) => openSession(pie, options),
      read: async (which) => (await import("./on-demand.ts")).readStored(pie, which),
      scan: (pattern, since) => scan(pie, pattern, since),
    }),
  },
});

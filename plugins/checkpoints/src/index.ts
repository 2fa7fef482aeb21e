import { definePlugin } from "@pie/kernel";
import { commands, restorer, slash } from "./commands.ts";
import { historyOf, withNews } from "./entries.ts";
import { Settings } from "./settings.ts";

export type * from "./service.ts";

export default definePlugin({
  needs: { store: "@pie/store" },
  settings: Settings,
  commands,
  slash,
  services: {
    checkpoints: (pie) => ({
      history: (log) => historyOf(log),
      preview: async (log, to) => (await restorer(pie)).preview(log, to),
      restore: async (conversation, to, host, choices) => (await restorer(pie, host)).rewind(conversation, to, choices),
      forget: async (entries) => (await import("./forget.ts")).forget(pie, await pie.service("sessions"), entries),
    }),
  },
  hooks: {
    // After every other gate, so that a call which is denied costs nothing, and time spent asking is not in between.
    gate: {
      order: 1000,
      when: { effect: ["write", "exec"] },
      run: async (call, context) => (await import("./recorder.ts")).record(call, context),
    },
    context: {
      when: { entry: ["restore"] },
      run: (messages, { conversation }) => withNews(messages, conversation.log),
    },
  },
});

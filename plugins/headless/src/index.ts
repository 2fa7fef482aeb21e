import type {} from "@pie/cli";
import { definePlugin } from "@pie/kernel";
import { Flags } from "./flags.ts";
import { enforceLimits } from "./limits.ts";
import { runTask } from "./run.ts";

export default definePlugin({
  flags: Flags,
  services: {
    "mode:text": (pie) => (start) => runTask(start, pie, "text"),
    "mode:json": (pie) => (start) => runTask(start, pie, "events"),
  },
  hooks: { request: { when: { flag: ["max-turns", "max-cost"] }, run: (_offer, context) => enforceLimits(context) } },
});

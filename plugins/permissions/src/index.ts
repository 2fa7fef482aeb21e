import { definePlugin } from "@pie/kernel";
import { gate } from "./gate.ts";
import { createPolicy } from "./service.ts";
import { Flags, Settings } from "./settings.ts";

export type * from "./policy.ts";

export default definePlugin({
  settings: Settings,
  flags: Flags,
  needs: { store: "@pie/store" },
  services: { policy: createPolicy },
  hooks: { gate },
});

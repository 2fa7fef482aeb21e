import { definePlugin } from "@pie/kernel";
import { RunFlags } from "./flags.ts";
import { main } from "./main.ts";
import { trustCommand } from "./trust.ts";

export type * from "./services.ts";

export default definePlugin({
  flags: RunFlags,
  commands: { trust: trustCommand },
  services: { cli: () => ({ main }) },
});

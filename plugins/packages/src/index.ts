import type {} from "@pie/cli";
import { definePlugin } from "@pie/kernel";
import type {} from "@pie/store";
import { commands } from "./commands/index.ts";
import { installedIn } from "./installed.ts";
import type { Prices } from "./prices.ts";
import { Settings } from "./settings.ts";
import { supply } from "./supply.ts";

export { additionsOf, Catalogue } from "./catalogue.ts";
export type { Price, Prices } from "./prices.ts";

declare module "@pie/kernel" {
  interface Services {
    prices: Prices;
  }
}

export default definePlugin({
  needs: { store: "@pie/store", loader: "@pie/cli" },
  settings: Settings,
  commands,
  services: {
    installer: (pie) => ({
      installed: (folder) => installedIn(folder, pie),
      borrow: async (source) => (await import("./install.ts")).borrow(source, pie),
      supply: (wanted) => supply(wanted, pie),
    }),
    prices: async (pie) => (await import("./prices.ts")).pricesIn(pie),
  },
  hooks: {
    async failure({ error }, context) {
      const provider = error.code === "no_provider" ? context.conversation.model?.api : undefined;
      if (provider && (await supply({ provider }, context))) return "retry";
    },
  },
});

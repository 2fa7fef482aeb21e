import { definePlugin, PieError } from "@pie/kernel";
import { RunFlags } from "./flags.ts";
import { loaderOf } from "./loader.ts";
import { main } from "./main.ts";
import { trustCommand } from "./trust.ts";

export type * from "./services.ts";

export default definePlugin({
  flags: RunFlags,
  commands: { trust: trustCommand },
  slash: {
    reload: {
      description: "Read settings and plugins again.",
      async run(_text, { conversation, plugins, service }) {
        const { reload } = await service("loader");
        const { error } = await conversation.occupy(reload);
        if (error) throw new PieError(error.code, error.message, { hint: error.hint });
        return { type: "text", text: `Reloaded: ${plugins.sources.length} plugins.` };
      },
    },
  },
  services: { cli: () => ({ main }), loader: (pie) => loaderOf(pie) },
});

import { existsSync } from "node:fs";
import { join } from "node:path";
import { blame, type Pie, PieError, type Plugin } from "@pie/kernel";
import { Catalog, nameOf } from "./catalog.ts";
import { chooseModel, usable } from "./choice.ts";
import { commands } from "./commands.ts";

/** None of them uses the network. */
export const checks: Plugin["checks"] = {
  file: {
    description: "models.json is valid.",
    run: (pie) =>
      withRemedy(async () => {
        const path = join(pie.home, "models.json");
        if (!existsSync(path)) return `There is no ${path}; a vendor's key in the environment is enough.`;
        await commands["models validate"]?.run({ words: [], flags: {} }, pie);
        return path;
      }),
  },
  default: {
    description: "There is a default model, with its key, and a plugin speaks its API.",
    run: (pie) => withRemedy(() => checkDefault(pie)),
  },
};

function checkDefault(pie: Pie): string {
  const catalog = new Catalog(pie);
  // If the user's own model is passed over only for its key, that key is the remedy.
  const own = catalog.models.find(({ provider }) => Object.hasOwn(catalog.file.profiles, provider));
  if (own && !catalog.default()) usable(own, catalog);
  const model = chooseModel(pie.open(), catalog, pie);
  const found = `${nameOf(model)}, through ${model.api}, ${catalog.keyFor(model) ? "with a key" : "with no key"}`;
  if (pie.plugins.offered("providers").has(model.api)) return found;
  throw new PieError("no_provider", `No enabled plugin speaks ${model.api}, the API of ${nameOf(model)}.`, {
    hint: "Enable or install the plugin that does, or choose another default in models.json.",
  });
}

async function withRemedy(check: () => string | Promise<string>): Promise<string> {
  try {
    return await check();
  } catch (thrown) {
    const error = blame(thrown, "models");
    error.details.hint ??= "Mend models.json; `pie models init --stdout` prints a valid one.";
    throw error;
  }
}

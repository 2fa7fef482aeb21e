import { join } from "node:path";
import { type Pie, PieError } from "@pie/kernel";
import { readJson } from "@pie/kernel/node";

/** "files" for npm:@pie/files@1 or @pie/files. */
export const identityOf = (given: string): string =>
  given
    .replace(/^npm:/, "")
    .replace(/(?<=.)@[^@]*$/, "")
    .replace(/^@pie\//, "");

/** Writes a plugin's switch in the settings of a .pie folder. Undefined takes back only an "off". */
export async function setEnabled(pie: Pie, owner: string, name: string, enabled: boolean | undefined): Promise<void> {
  const path = join(owner, "settings.json");
  if (enabled === undefined && Object(readJson(path)).extensions?.[name]?.enabled !== false) return;
  const value = enabled === undefined ? undefined : { enabled };
  await (await pie.service("store")).updateJson(path, ["extensions", name], value, owner === pie.home ? 0o600 : 0o666);
}

/** Refuses to take away plugins that pie itself or others stand on. */
export function checkNotNeeded(names: string[], pie: Pie): void {
  const own = names.find((name) => name === "cli" || name === "packages");
  if (own) throw new PieError("plugin_needed", `Without ${own}, no command could bring it back.`);
  const staying = pie.plugins.sources.filter(({ name }) => !names.includes(name));
  for (const { name, manifest } of staying) {
    for (const key of Object.keys(manifest.needs ?? {})) {
      const supplier = pie.plugins.offered("services").get(key)?.plugin;
      if (!supplier || staying.some((other) => other.manifest.services?.[key])) continue;
      throw new PieError("plugin_needed", `${name} needs the "${key}" service of ${supplier}.`, {
        hint: `Take ${name} away too.`,
      });
    }
  }
}

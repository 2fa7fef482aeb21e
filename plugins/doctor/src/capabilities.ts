import type {} from "@pie/cli";
import type { CommandResult, Pie, TObject } from "@pie/kernel";
import { ENVELOPE, EXIT_CODES } from "./contract.ts";

type Kind = "commands" | "slash" | "tools" | "providers" | "services";

/** Each flag's JSON Schema, with its long name. */
const flagsOf = (schema?: TObject): { name: string }[] =>
  Object.entries(schema?.properties ?? {}).map(([name, flag]) => ({ name, ...flag }));

/** All that this pie can do, from the manifests. No plugin's code is loaded for it. */
export async function capabilities({ plugins, service }: Pie): Promise<CommandResult> {
  const { version, commonFlags } = await service("loader");
  const offered = <K extends Kind>(kind: K) =>
    [...plugins.offered(kind)]
      .map(([name, { plugin, declared }]) => ({ name, plugin, ...declared }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  const runFlags = plugins.sources.flatMap(({ name, manifest }) =>
    flagsOf(manifest.flags).map((flag) => ({ ...flag, plugin: name })),
  );
  const lists = {
    plugins: plugins.sources.map(({ name }) => ({ name })),
    commands: offered("commands").map(({ usage = "", flags, ...command }) => ({
      ...command,
      kind: command.name.replaceAll(" ", "."),
      usage: `pie ${command.name} ${usage}`.trim(),
      flags: flagsOf(flags),
    })),
    commonFlags: flagsOf(commonFlags),
    runFlags: [...new Map(runFlags.map((flag) => [flag.name, flag])).values()],
    modes: offered("services").flatMap(({ name, plugin }) =>
      name.startsWith("mode:") ? { name: name.slice("mode:".length), plugin } : [],
    ),
    slashCommands: offered("slash"),
    tools: offered("tools").map(({ effects = null, ...tool }) => ({ ...tool, effects })),
    providers: offered("providers"),
    services: offered("services"),
  };
  const settings = Object.fromEntries(
    plugins.sources.flatMap(({ name, manifest }) => (manifest.settings ? [[name, manifest.settings]] : [])),
  );
  const rows = Object.entries(lists).map(([title, items]) => [title, items.map(({ name }) => name).join(", ")]);
  return {
    data: { version, ...lists, settings, exitCodes: EXIT_CODES, envelope: ENVELOPE },
    view: { type: "table", columns: ["pie", version], rows: [...rows, ["settings", Object.keys(settings).join(", ")]] },
  };
}

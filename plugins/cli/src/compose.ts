import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { conform, messageOf, PieError, type PluginSource, report, type Static, type TSchema, Type } from "@pie/kernel";
import { type Located, loadSettings, locate } from "@pie/kernel/node";
import { usageError } from "./arguments.ts";
import type { CommonFlags } from "./flags.ts";
import type { Launcher } from "./services.ts";

const Extensions = Type.Record(Type.String(), Type.Object({ enabled: Type.Boolean() }));
const Loader = Type.Object({ timeoutSeconds: Type.Number({ default: 10, exclusiveMinimum: 0, maximum: 3600 }) });

/** Gives the kernel its settings and plugins. `project` is a folder that the user trusts. */
export async function compose(launcher: Launcher, flags: Static<typeof CommonFlags>, project?: string): Promise<void> {
  const { kernel, shipped, code } = launcher;
  const folders = [kernel.home, ...(project ? [join(project, ".pie")] : [])];
  const files = folders.map((folder) => join(folder, "settings.json"));
  const settings = await loadSettings(files);
  const section = <S extends TSchema>(name: string, schema: S): Static<S> => {
    try {
      return conform(schema, settings[name] ?? {}, name);
    } catch (error) {
      throw new PieError(
        "invalid_settings",
        `${files.filter((file) => existsSync(file)).join(" or ")}: ${messageOf(error)}`,
      );
    }
  };
  const toggles = section("extensions", Extensions);
  kernel.launch.settings = settings;
  kernel.plugins.loadSeconds = section("loader", Loader).timeoutSeconds;

  const found = flags["no-extensions"] ? [] : folders.flatMap((folder) => pluginsIn(join(folder, "extensions")));
  const named = (flags.extension ?? []).map((path) => locate(existing(resolve(kernel.cwd, path))));
  const all = [...shipped, ...found].map(locate);
  // A later plugin takes the place of an earlier one of the same name.
  const chosen = new Map<string, Located>();
  for (const plugin of [...all.filter(({ name }) => toggles[name]?.enabled !== false), ...named])
    chosen.set(plugin.name, plugin);

  const sources: PluginSource[] = [];
  for (const plugin of chosen.values()) {
    const running = kernel.plugins.sources.find((source) => source.path === plugin.path);
    const { failure, ...source } = await plugin.read(kernel.plugins, code);
    if (failure) report(kernel, failure);
    if (source.manifest.settings && plugin.name in settings) section(plugin.name, source.manifest.settings);
    sources.push(running ?? source);
  }
  await kernel.plugins.set(sources);

  for (const problem of kernel.plugins.problems()) report(kernel, problem);
  const known = new Set(["$schema", "extensions", "loader", ...[...all, ...named].map(({ name }) => name)]);
  const strays = flags["no-extensions"] ? [] : Object.keys(settings).filter((key) => !known.has(key));
  if (strays.length > 0)
    kernel.show({ type: "notice", level: "warning", text: `No plugin reads these settings: ${strays.join(", ")}.` });
}

function pluginsIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  const isPlugin = (path: string): boolean =>
    statSync(path, { throwIfNoEntry: false })?.isFile()
      ? /(?<!\.d|\.test)\.[cm]?[jt]s$/i.test(path)
      : ["package.json", "index.ts"].some((name) => existsSync(join(path, name)));
  return names.flatMap((name) => (name.startsWith(".") ? [] : join(folder, name))).filter(isPlugin);
}

function existing(path: string): string {
  if (existsSync(path)) return path;
  throw usageError(`There is no plugin at ${path}.`, "--extension takes a .ts file, or a package's folder.");
}

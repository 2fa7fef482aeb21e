import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CommandResult, Pie } from "@pie/kernel";
import { isOurScope } from "../bundled.ts";
import { additionsOf, describeAdditions, readCatalogue } from "../catalogue.ts";
import { type Checked, check, install, openFetcher, rememberAllowed, scriptsHint } from "../install.ts";
import { lockfileIn, readLockfile } from "../lockfile.ts";
import { Shelf } from "../shelf.ts";
import { inOwner } from "./owner.ts";

type Flags = { local?: boolean; "allow-scripts"?: string[] };

export async function installCommand(sources: string[], flags: Flags, pie: Pie): Promise<CommandResult> {
  const { local, "allow-scripts": allowed = [] } = flags;
  const batch = await (sources.length > 0
    ? inOwner(pie, local, (owner) => install(sources, owner, pie, allowed))
    : restore(flags, pie));
  (await Shelf.open(pie)).sweep();

  const data = [];
  for (const checked of batch) {
    const { name, locked, plugin, unscripted } = checked;
    const tokens = sources.length > 0 ? await tokensOf(checked, pie) : undefined;
    data.push({
      name,
      version: locked.version,
      source: locked.source,
      adds: additionsOf(plugin.manifest),
      tokens,
      scriptsNotRun: unscripted,
    });
  }
  const lines = data.flatMap(({ name, version, adds, tokens }) => {
    if (tokens === undefined) return `${name} ${version} is installed.`;
    const more =
      !isOurScope(name) && adds.hooks?.some((hook) => /input|context|request/.test(hook))
        ? ", and whatever its hooks add"
        : "";
    return [
      `Installed ${name} ${version}`,
      ...[...describeAdditions(adds), `prompt: ${tokens} tokens a request${more}`].map((line) => `  ${line}`),
    ];
  });
  const scripts = scriptsHint([...new Set(batch.flatMap(({ unscripted }) => unscripted))]);
  const help = [scripts ?? [], batch.flatMap((checked) => takenOver(checked, pie))].flat();
  return { data, view: { type: "text", text: lines.join("\n") || "No lockfile names a package." }, help };
}

function takenOver({ name, plugin }: Checked, pie: Pie): string[] {
  return (["tools", "commands"] as const).flatMap((kind) =>
    Object.keys(plugin.manifest[kind] ?? {}).flatMap((key) => {
      const other = pie.plugins.offered(kind).get(key)?.plugin;
      return other && other !== plugin.name ? `${name} and ${other} both have "${key}" among their ${kind}.` : [];
    }),
  );
}

/** Brings the shelf in line with the user's lockfile and the project's, and changes neither. */
async function restore({ local, "allow-scripts": allowed }: Flags, pie: Pie): Promise<Checked[]> {
  const { project } = await pie.service("loader");
  const own = join(project.folder, ".pie");
  const inProject = own !== pie.home && existsSync(lockfileIn(own));
  const batch: Checked[] = [];
  const restoreIn = async (owner: string): Promise<void> => {
    const fetcher = await openFetcher(pie, owner, allowed);
    fetcher.shelf.remember(owner);
    for (const [name, locked] of Object.entries(readLockfile(owner)))
      batch.push(await check(await fetcher.restore(name, locked), pie));
    await rememberAllowed(fetcher, pie);
  };
  if (!local) await restoreIn(pie.home);
  if (inProject) await inOwner(pie, true, restoreIn);
  return batch;
}

/** The catalogue has measured pie's own. Of any other only the manifest is weighed, so that installing runs none of its code. */
async function tokensOf({ name, locked, plugin }: Checked, pie: Pie): Promise<number> {
  const known = readCatalogue((await pie.service("loader")).distribution).find(
    (entry) => entry.name === name && locked.resolved === "bundled",
  );
  return (known?.price ?? (await (await pie.service("prices")).measure(plugin, { manifestOnly: true }))).tokens;
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Candidate } from "@pie/cli";
import { messageOf, type Pie, PieError, type PluginSource } from "@pie/kernel";
import { inPackage } from "@pie/kernel/node";
import { isOurScope } from "./bundled.ts";
import { Allowance } from "./fetch/allowance.ts";
import { type Fetched, Fetcher } from "./fetch/fetcher.ts";
import { changeLockfile, type Locked } from "./lockfile.ts";
import { Settings } from "./settings.ts";
import { parseSource } from "./source.ts";
import { setEnabled } from "./toggles.ts";

export type Checked = Fetched & { plugin: PluginSource };

export function openFetcher(pie: Pie, owner: string, alsoAllowed: string[] = []): Promise<Fetcher> {
  const allowed = Object.entries(pie.settings(Settings).allowScripts).flatMap(([name, yes]) => (yes ? name : []));
  return Fetcher.open(pie, { owner, allowance: new Allowance(allowed, alsoAllowed) });
}

export async function rememberAllowed({ allowance }: Fetcher, pie: Pie): Promise<void> {
  const { updateJson } = await pie.service("store");
  for (const key of allowance.used)
    await updateJson(join(pie.home, "settings.json"), ["packages", "allowScripts", key], true);
}

/** Installs all of the sources and what they need, or else nothing. */
export async function install(
  sources: string[],
  owner: string,
  pie: Pie,
  allowScripts: string[] = [],
): Promise<Checked[]> {
  const parsed = sources.map((source) => parseSource(source, pie.cwd));
  const fetcher = await openFetcher(pie, owner, allowScripts);
  const batch: Checked[] = [];
  for (const source of parsed) batch.push(await check(await fetcher.fetch(source), pie));
  await commit(batch, fetcher, owner, pie);
  await rememberAllowed(fetcher, pie);
  for (const { plugin } of batch) await setEnabled(pie, owner, plugin.name, undefined);
  return batch;
}

/** Adds the suppliers that the batch lacks, and makes it all take effect in one step. */
export async function commit(batch: Checked[], fetcher: Fetcher, owner: string, pie: Pie): Promise<void> {
  const twice = batch.find(({ name }, i) => batch.findIndex((other) => other.name === name) !== i);
  if (twice) throw new PieError("usage", `${twice.name} is given twice.`);
  const isOffered = (key: string): boolean =>
    pie.plugins.offered("services").has(key) || batch.some(({ plugin }) => plugin.manifest.services?.[key]);
  for (const { name, plugin } of batch) {
    for (const [key, supplier] of Object.entries(plugin.manifest.needs ?? {})) {
      if (!isOffered(key) && !batch.some((other) => other.name === supplier)) {
        batch.push(await check(await fetcher.fetch(parseSource(`npm:${supplier}`, pie.cwd)), pie));
      }
      if (!isOffered(key))
        throw new PieError("missing_service", `${name} needs the "${key}" service, and ${supplier} does not offer it.`);
    }
  }
  fetcher.shelf.remember(owner);
  await changeLockfile(pie, owner, Object.fromEntries(batch.map((each) => [each.name, entryFor(each)])));
}

const entryFor = ({ locked, plugin: { manifest } }: Checked): Locked =>
  manifest.hooks?.gate || manifest.wraps ? { ...locked, guards: true } : locked;

/** Refuses a package that could not work as a plugin. Only one with no built manifest has its code run for this. */
export async function check(fetched: Fetched, pie: Pie): Promise<Checked> {
  const { locate, read, found } = await pie.service("loader");
  const candidate = locate(fetched.path, true);
  try {
    if (!candidate.manifest) throw new Error('it is no pie plugin: its package.json has no "pie"');
    if (!isOurScope(fetched.name) && found().some(({ name, source }) => name === fetched.name && source === "builtin"))
      throw new Error(`it would take the place of pie's own, which is npm:@pie/${fetched.name}`);
    const plugin = await read(candidate).catch((error: Error) => Promise.reject(error.cause ?? error));
    const { kernel: _, main, skills = [], prompts = [], themes = [], ...code } = plugin.manifest;
    if (Object.keys(code).length > 0 && !main && !candidate.entry) throw new Error('its manifest has no "main"');
    for (const path of [...(main ? [main] : []), ...skills, ...prompts, ...themes]) {
      if (!existsSync(join(fetched.path, path))) throw new Error(`its manifest names ${path}, which it does not hold`);
      inPackage(fetched.path, path);
    }
    return { ...fetched, plugin };
  } catch (cause) {
    throw new PieError("invalid_plugin", `Cannot install ${fetched.name}: ${messageOf(cause)}.`, {
      cause,
      hint: scriptsHint(fetched.unscripted),
    });
  }
}

export const scriptsHint = (names: string[]): string | undefined =>
  names.length === 0
    ? undefined
    : `The install scripts of ${names.join(", ")} were not run. If they are needed, install again with ${names.map((name) => `--allow-scripts ${name}`).join(" ")}`;

/** Fetches a package for this run only. */
export async function borrow(source: string, pie: Pie): Promise<Candidate> {
  const fetcher = await openFetcher(pie, pie.home);
  const { path, unscripted } = await check(await fetcher.fetch(parseSource(source, pie.cwd)), pie);
  if (unscripted.length > 0)
    pie.show({
      type: "notice",
      level: "warning",
      text: `The install scripts of ${unscripted.join(", ")} were not run.`,
    });
  return (await pie.service("loader")).locate(path, true);
}

import { realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { version } from "../../package.json";
import { PieError } from "../errors.ts";
import { checkManifest, describe, type Manifest } from "../manifest.ts";
import type { Plugin } from "../plugin.ts";
import type { PluginSource, PluginTable } from "../table.ts";
import { attempt, cacheEntry, stampOf } from "./cache.ts";
import { type CodeOptions, importPlugin } from "./code.ts";

export const KERNEL_VERSION: string = version;

type Loadable = Pick<PluginSource, "manifest" | "load">;
type Derived = { stamps: [file: string, stamp: string][]; manifest: Manifest };

export const fitsKernel = async (range = "*"): Promise<boolean> =>
  range === `^${version}` || range === "*" || (await import("semver/functions/satisfies.js")).default(version, range);

/** The real path of something that a manifest names. No link may lead it out of the package. */
export function inPackage(folder: string, path: string): string {
  const real = realpathSync.native(join(folder, path));
  if (`${real}${sep}`.startsWith(realpathSync.native(folder) + sep)) return real;
  throw new PieError("invalid_plugin", `${path} leads out of its package`);
}

/** A built package. Nothing of it runs. */
export async function fromManifest(folder: string, manifest: Manifest, options: CodeOptions): Promise<Loadable> {
  const { kernel, main = "" } = checkManifest(manifest);
  if (!(await fitsKernel(kernel))) throw new PieError("wrong_kernel", `it needs kernel ${kernel}, not ${version}`);
  return { manifest, load: async () => importPlugin(inPackage(folder, main), options) };
}

/** Runs a loose file to learn its manifest, and keeps that until the file or one that it imports changes. */
export async function fromCode(file: string, plugins: PluginTable, options: CodeOptions): Promise<Loadable> {
  const path = realpathSync.native(file);
  const entry = cacheEntry(join(options.cache, `manifests-${version}`), path);
  const cached = attempt((): Derived => JSON.parse(String(entry.read())));
  if (cached?.stamps[0]?.[0] === path && cached.stamps.every(([read, stamp]) => stampOf(read) === stamp)) {
    return { manifest: cached.manifest, load: () => importPlugin(path, options) };
  }
  const files: string[] = [];
  const plugin: Plugin = await plugins.inTime(importPlugin(path, options, files));
  const derived: Derived = { manifest: describe(plugin), stamps: files.map((read) => [read, stampOf(read)]) };
  entry.write(Buffer.from(JSON.stringify(derived)));
  return { manifest: derived.manifest, load: async () => plugin };
}

import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join, parse } from "node:path";
import { version } from "../../package.json";
import { PieError } from "../errors.ts";
import { checkManifest, describe, type Manifest } from "../manifest.ts";
import type { Plugin } from "../plugin.ts";
import { loadFailure, type PluginSource, type PluginTable } from "../table.ts";
import { attempt, cacheEntry, stampOf } from "./cache.ts";
import { type CodeOptions, importPlugin } from "./code.ts";

/** A plugin on disk. Nothing of it has run. */
export interface Located {
  name: string;
  path: string;
  /** Reads its manifest. One that cannot be read comes with a `failure`, and with its gate shut if it had one. */
  read(plugins: PluginTable, options: CodeOptions): Promise<PluginSource & { failure?: PieError }>;
}

type PackageJson = { name?: string; pie?: Manifest };
type Derived = { stamps: Record<string, string>; manifest: Manifest };

/** Takes a package's folder, a loose file, or a folder with an index.ts. */
export function locate(given: string): Located {
  const isFolder = statSync(given).isDirectory();
  const json = isFolder ? attempt(() => readFileSync(join(given, "package.json"), "utf8")) : undefined;
  const found = attempt((): PackageJson => JSON.parse(json?.trim() ?? "{}"));
  const name = found?.name?.replace(/^@pie\//, "") ?? (isFolder ? basename(given) : parse(given).name);
  const file = isFolder ? join(given, "index.ts") : given;
  const read: Located["read"] = async (plugins, options) => {
    try {
      if (!found) throw new Error("its package.json is not valid JSON");
      const source = found.pie ? await fromManifest(given, found.pie, options) : await fromCode(file, plugins, options);
      return { ...source, name, path: given };
    } catch (cause) {
      const failure = loadFailure(name, cause);
      // With no manifest to go by, any mention of a gate counts as one.
      const gated = /\bgate\b/.test(`${json} ${attempt(() => readFileSync(file, "utf8"))}`);
      const manifest = gated ? { hooks: { gate: {} } } : {};
      return { name, path: given, manifest, failure, load: () => Promise.reject(cause) };
    }
  };
  return { name, path: given, read };
}

async function fromManifest(folder: string, data: Manifest, options: CodeOptions): Promise<Omit<PluginSource, "name">> {
  const { kernel = "*", main = "" } = data;
  if (kernel !== `^${version}` && !(await import("semver/functions/satisfies.js")).default(version, kernel)) {
    throw new PieError("wrong_kernel", `it needs kernel ${kernel}, and this is ${version}`);
  }
  const load = async (): Promise<Plugin> =>
    (await importPlugin(realpathSync.native(join(folder, main)), options)) as Plugin;
  return { manifest: checkManifest(data), load };
}

/** Runs a loose file to learn its manifest, and keeps that until the file or one that it imports changes. */
async function fromCode(
  given: string,
  plugins: PluginTable,
  options: CodeOptions,
): Promise<Omit<PluginSource, "name">> {
  const path = realpathSync.native(given);
  const entry = cacheEntry(join(options.cache, `manifests-${version}`), path);
  const cached = attempt((): Derived => JSON.parse(String(entry.read())));
  if (cached?.stamps[path] && Object.entries(cached.stamps).every(([file, stamp]) => stampOf(file) === stamp)) {
    return { manifest: cached.manifest, load: async () => (await importPlugin(path, options)) as Plugin };
  }
  const files: string[] = [];
  const plugin = await plugins.inTime(importPlugin(path, options, files));
  const derived: Derived = {
    manifest: describe(plugin),
    stamps: Object.fromEntries(files.map((f) => [f, stampOf(f)])),
  };
  entry.write(Buffer.from(JSON.stringify(derived)));
  return { manifest: derived.manifest, load: async () => plugin as Plugin };
}

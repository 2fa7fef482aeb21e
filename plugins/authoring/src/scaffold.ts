import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Loader } from "@pie/cli";
import { PieError } from "@pie/kernel";
import { readJson } from "@pie/kernel/node";
import validateName from "validate-npm-package-name";
import { manifestOfSource } from "./manifest.ts";
import { type PackageJson, readPackage, writeManifest } from "./package.ts";
import { template } from "./template.ts";
import { vendor } from "./vendor.ts";

export type Scaffold = { name: string; folder: string };

/** Writes a new plugin for a name, a scoped name or a path. If that fails, nothing of it is left. */
export async function scaffold(given: string, cwd: string, { distribution, code }: Loader): Promise<Scaffold> {
  const isScoped = given.startsWith("@");
  const folder = resolve(cwd, isScoped ? basename(given) : given);
  const name = isScoped ? given : basename(folder);
  demandLegal(name);
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (stats && (!stats.isDirectory() || readdirSync(folder).length > 0))
    throw new PieError("not_empty", `${folder} is already there, and is not an empty folder.`);

  const { devDependencies = {} } = readJson(join(distribution, "package.json")) as PackageJson;
  const made = mkdirSync(folder, { recursive: true });
  try {
    for (const [path, text] of Object.entries(template(name, devDependencies))) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    vendor(["kernel", "testkit"], folder, distribution);
    writeManifest(folder, await manifestOfSource(readPackage(folder), "src/index.ts", code));
    return { name, folder };
  } catch (error) {
    for (const path of made ? [made] : readdirSync(folder)) rmSync(resolve(folder, path), { recursive: true });
    throw error;
  }
}

function demandLegal(name: string): void {
  const { errors = [], warnings = [] } = validateName(name);
  const [defect] = name.startsWith("@pie/") ? ["the @pie scope is for pie's own packages"] : [...errors, ...warnings];
  if (defect === undefined) return;
  const hint = "Choose a name such as my-plugin or @me/my-plugin.";
  throw new PieError("usage", `"${name}" cannot be a package's name: ${defect}.`, { hint });
}

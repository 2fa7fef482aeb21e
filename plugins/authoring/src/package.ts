import { existsSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { conform, isObject, type Manifest, messageOf, PieError, type Static, Type } from "@pie/kernel";
import { readJson, readText } from "@pie/kernel/node";

const names = Type.Optional(Type.Array(Type.String()));
const table = Type.Optional(Type.Record(Type.String(), Type.String()));

/** A module is a path from the package if it starts with a dot, and otherwise a package's name. */
const BundleOptions = Type.Object({
  /** More bundles for `dist`, such as a program that runs by itself: the source of each, by name. */
  entries: table,
  /** Modules that are left out, though they are no dependency. */
  external: names,
  /** Dependencies that are bundled all the same, and installed only for their types. */
  inline: names,
  /** Drops every module whose exports go unused. */
  pure: Type.Optional(Type.Boolean()),
  /** The module that is bundled in place of each of these. */
  alias: table,
  /** The expression that replaces each of these. */
  define: table,
  /** The module whose export of the same name replaces each of these globals. */
  inject: table,
  /** For each of these places in `dist`, the file, folder or module that is copied there. */
  copy: table,
});

export type Dependencies = Record<string, string>;

export interface PackageJson {
  name?: string;
  version?: string;
  license?: string;
  files?: string[];
  dependencies?: Dependencies;
  devDependencies?: Dependencies;
  optionalDependencies?: Dependencies;
  peerDependencies?: Dependencies;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
  bundle?: Static<typeof BundleOptions>;
  pie?: Manifest;
}

/** A plugin's package. Without an `entry`, it has no source. */
export type Package = { folder: string; json: PackageJson; entry?: string };

export function readPackage(folder: string): Package {
  const json = parse(join(folder, "package.json"));
  if (!isObject(json.pie)) {
    const hint = 'Add "pie": {} to it, or start a plugin with: pie plugin new NAME';
    throw new PieError("not_a_plugin", `${join(folder, "package.json")} has no "pie" object.`, { hint });
  }
  const entry = ["src/index.ts", "index.ts"].find((file) => existsSync(join(folder, file)));
  return {
    folder,
    entry,
    json: { ...json, bundle: conform(BundleOptions, json.bundle ?? {}, "package.json: bundle") },
  };
}

function parse(path: string): Record<string, unknown> {
  const text = readText(path);
  if (text === undefined)
    throw new PieError("not_a_plugin", `There is no ${path}.`, { hint: "Start a plugin with: pie plugin new NAME" });
  // This names the line of a mistake, but lets comments pass, which npm does not.
  readJson(path);
  try {
    return Object(JSON.parse(text));
  } catch (error) {
    throw new PieError("invalid_json", `${path} must be plain JSON: ${messageOf(error)}`);
  }
}

/** Replaces `pie` in package.json, keeping the file's indentation and line ends. */
export function writeManifest(folder: string, pie: Manifest): void {
  const path = realpathSync(join(folder, "package.json"));
  const json = parse(path);
  if (JSON.stringify(json.pie) === JSON.stringify(pie)) return;
  const [, lineEnd = "\n", indent = "  "] = /(\r?\n)([ \t]+)/.exec(readText(path) ?? "") ?? [];
  writeFileSync(
    `${path}.${process.pid}`,
    `${JSON.stringify({ ...json, pie }, null, indent)}\n`.replaceAll("\n", lineEnd),
  );
  renameSync(`${path}.${process.pid}`, path);
}

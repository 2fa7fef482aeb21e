import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { PackageJson } from "../plugins/authoring/src/package.ts";

/** The folder of every package but the distribution, the kernel first. */
export const packageFolders = (root: string): string[] => [
  join(root, "kernel"),
  ...readdirSync(join(root, "plugins")).map((name) => join(root, "plugins", name)),
];

export const packageJsonOf = (folder: string): PackageJson =>
  JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

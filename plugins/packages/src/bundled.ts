import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A first-party package's package.json, and where its tarball is. */
export type Bundled = { name: string; version: string; file: string };

/** The packages that the distribution carries, by name. */
export function bundledIn(distribution: string): Map<string, Bundled> {
  const folder = join(distribution, "dist", "packages");
  const index: Record<string, Bundled> = JSON.parse(readFileSync(join(folder, "index.json"), "utf8"));
  return new Map(Object.entries(index).map(([name, json]) => [name, { ...json, file: join(folder, json.file) }]));
}

export const isOurScope = (name: string): boolean => name.toLowerCase().startsWith("@pie/");

import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A first-party package's package.json, and where its tarball is. */
export type Bundled = { name: string; version: string; file: string; integrity: string };

export const bundledIndexIn = (distribution: string): string => join(distribution, "dist", "packages", "index.json");

/** The packages that the distribution carries, by name. */
export function bundledIn(distribution: string): Map<string, Bundled> {
  const path = bundledIndexIn(distribution);
  const index: Record<string, Bundled> = JSON.parse(readFileSync(path, "utf8"));
  return new Map(Object.entries(index).map(([name, json]) => [name, { ...json, file: join(path, "..", json.file) }]));
}

export const isOurScope = (name: string): boolean => name.toLowerCase().startsWith("@pie/");

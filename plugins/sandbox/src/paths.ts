import { lstatSync, realpathSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { Surroundings } from "@pie/kernel";

/** This package's bundles, whether this runs from them or from the source. */
export const BUILT = join(__dirname, "../dist");

export const PATHS_IN_TEMP = /(?<![\w.])\/tmp\/[^\s:;&|<>()'"`]+/g;

export const isWithin = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (folder === "/" || path.length === folder.length || path[folder.length] === "/");

/** Of the entry itself, not of what it links to. Nothing if it is missing or out of reach. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function realOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export const pathFolders = ({ env }: Surroundings): string[] =>
  (env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));

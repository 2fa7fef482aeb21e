import type { Surroundings } from "@pie/kernel";
import { allFolders, storedIn } from "./folder.ts";
import { blocksOf } from "./format.ts";

/** Nothing is parsed, so damaged files and those of a later format count too. */
export function scan(place: Surroundings, pattern: RegExp, since: number): Set<string> {
  const found = new Set<string>();
  for (const { path, time } of storedIn(allFolders(place))) {
    if (time < since) break;
    try {
      for (const block of blocksOf(path)) for (const [match] of block.toString().matchAll(pattern)) found.add(match);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  }
  return found;
}

import { statSync } from "node:fs";
import { join, sep } from "node:path";
import type { Pie } from "@pie/kernel";
import { find } from "./find.ts";
import { allFolders, folderFor, idOf, namesIn, storedIn } from "./folder.ts";
import { cwdOf, readContents } from "./format.ts";
import type { Reading } from "./service.ts";

export async function readStored(pie: Pie, which: { id: string } | { within: string }): Promise<Iterable<Reading>> {
  if ("within" in which) return readEach(pie, storedIn(foldersWithin(pie, which.within)));
  const path = await find(pie, which.id);
  return readEach(pie, [{ path, time: statSync(path).mtimeMs }]);
}

/** A file is read only when its turn comes. */
function* readEach(pie: Pie, files: { path: string; time: number }[]): Generator<Reading> {
  for (const { path, time } of files)
    yield { log: pie.open({ id: idOf(path), entries: readContents(path).entries }).log, path, time };
}

/** A folder's name does not give its working folder, but any header in it does. */
function foldersWithin(pie: Pie, within: string): string[] {
  const own = folderFor(pie);
  return allFolders(pie).filter((folder) => {
    if (folder === own) return true;
    for (const name of namesIn(folder)) {
      const cwd = name.endsWith(".jsonl") && readableCwd(join(folder, name));
      if (cwd) return (cwd + sep).startsWith(join(within, sep));
    }
    return false;
  });
}

/** Another project's unreadable file is no reason to stop. */
function readableCwd(path: string): string | undefined {
  try {
    return cwdOf(path);
  } catch {
    return undefined;
  }
}

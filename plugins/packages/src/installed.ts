import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Candidate } from "@pie/cli";
import type { Pie } from "@pie/kernel";
import { attempt, cacheEntry, stampOf } from "@pie/kernel/node";
import { bundledIndexIn } from "./bundled.ts";
import { claim } from "./claims.ts";
import { lockfileIn, readLockfile } from "./lockfile.ts";
import { identityOf } from "./toggles.ts";

type Index = { stamp: string; folders: string[]; plugins: Candidate[] };

/** The packages of a .pie folder. At start-up this is one read of an index, however many there are. */
export async function installedIn(owner: string, pie: Pie): Promise<Candidate[]> {
  const { distribution } = await pie.service("loader");
  const stamp = `${stampOf(bundledIndexIn(distribution))} ${pie.home} ${stampOf(lockfileIn(owner))}`;
  const entry = cacheEntry(join(pie.home, "packages", "index"), owner);
  let index = attempt((): Index => JSON.parse(String(entry.read())));
  if (index?.stamp !== stamp) {
    const { missing, ...found } = await scan(owner, pie);
    index = { stamp, ...found };
    const text = `Not installed yet, though ${lockfileIn(owner)} names them: ${missing.join(", ")}.`;
    if (missing.length > 0) pie.show({ type: "notice", level: "warning", text, hint: "Run: pie install" });
    else entry.write(Buffer.from(JSON.stringify(index)));
  }
  claim(pie, index.folders);
  return index.plugins;
}

async function scan(owner: string, pie: Pie): Promise<Omit<Index, "stamp"> & { missing: string[] }> {
  const { Shelf, packageIn } = await import("./shelf.ts");
  const { locate, read } = await pie.service("loader");
  const shelf = await Shelf.open(pie);
  const result = { folders: [] as string[], plugins: [] as Candidate[], missing: [] as string[] };
  attempt(() => shelf.remember(owner));
  for (const [name, locked] of Object.entries(readLockfile(owner))) {
    const folder = shelf.folderOf(name, locked);
    // pie's own need no network, so they follow an update of pie unasked.
    if (!existsSync(folder) && locked.resolved === "bundled" && !locked.tree) {
      const fetcher = await (await import("./install.ts")).openFetcher(pie, owner);
      await fetcher.restore(name, locked).catch(() => {});
    }
    if (!existsSync(folder)) {
      result.missing.push(name);
      // Its stand-in denies every call, as that of a guard which fails to load does.
      const guard = { manifest: { hooks: { gate: {} } }, defect: "it is not installed yet; run `pie install`" };
      if (locked.guards) result.plugins.push({ name: identityOf(name), path: folder, ...guard });
      continue;
    }
    result.folders.push(folder);
    const plugin = locate(packageIn(folder, name), true);
    const checked = !plugin.entry && (await read(plugin).then(Boolean, () => false));
    result.plugins.push({ ...plugin, checked });
  }
  return result;
}

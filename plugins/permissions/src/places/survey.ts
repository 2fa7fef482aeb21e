import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Pie } from "@pie/kernel";
import type { Rulebook } from "../rulebook.ts";
import { credentialStores } from "./credentials.ts";
import { controlFiles, repositoryAt } from "./git.ts";
import { configuredPaths } from "./git-config.ts";
import { isWithin, realIfPresent } from "./paths.ts";
import { expand, pathPattern } from "./patterns.ts";
import type { Site } from "./site.ts";

/** The places that cannot be read, before any rule. */
export function hiddenPlaces(site: Site, { settings }: Rulebook): string[] {
  const stores = credentialStores(site, site.userHome).map(realIfPresent);
  // Whoever starts pie inside a store means to work there.
  const apart = stores.filter((store) => !isWithin(site.top, store));
  return [...apart, ...settings.hidden.flatMap((text) => expand(site, pathPattern(site, text, "closes")))];
}

/** The places that may be changed, before any rule, and those in them that would later run or be obeyed outside. */
export async function writePlaces(pie: Pie, site: Site, { settings }: Rulebook): Promise<WritePlaces> {
  const { top, workspace } = site;
  const repository = repositoryAt(top);
  const dotGit = join(top, ".git");
  const git = repository ? [...controlFiles(repository.common), ...(await configuredPaths(site, repository))] : [];
  const homes = [site.home, join(site.userHome, ".pie")];
  if (workspace && isWithin(site.userHome, workspace)) homes.push(site.userHome);
  const guarded = [...git, ...(await ownCode(pie, site)), ...homes];
  return {
    writable: [
      ...(workspace ? [workspace, ...(repository ? [repository.common] : [])] : []),
      ...settings.writable.flatMap((text) => expand(site, pathPattern(site, text, "opens"))),
    ],
    readOnly: [
      ...(repository?.own === dotGit ? [] : [dotGit]),
      ...projectFolders(site),
      // A place that holds the workspace is what the user came to work on.
      ...guarded.map(realIfPresent).filter((place) => !isWithin(top, place) || (place === top && top === site.home)),
    ],
  };
}
export type WritePlaces = { writable: string[]; readOnly: string[] };

/** A new `.pie` below the top would have to be trusted before it counts. */
function projectFolders({ cwd, top }: Site): string[] {
  const folders = [join(top, ".pie")];
  for (let folder = cwd; folder !== top && isWithin(folder, top); folder = dirname(folder)) {
    if (existsSync(join(folder, ".pie"))) folders.push(join(folder, ".pie"));
  }
  return folders.map(realIfPresent);
}

async function ownCode(pie: Pie, site: Site): Promise<string[]> {
  const distribution = (await pie.optional("loader"))?.distribution;
  const plugins = pie.plugins.sources.flatMap(({ path }) => path ?? []);
  const added = plugins.filter((path) => !isWithin(path, site.home) && !(distribution && isWithin(path, distribution)));
  return [...(distribution ? [distribution] : []), ...added];
}

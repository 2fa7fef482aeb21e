// Turns the changesets into one new version for every package, and into changelogs.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, posix, relative, sep } from "node:path";
import type { PackageJson } from "../plugins/authoring/src/package.ts";
import { packageFolders, packageJsonOf } from "./workspace.ts";

const root = process.cwd();
const folders = packageFolders(root);
const kernelVersion = (): string | undefined => packageJsonOf(join(root, "kernel")).version;

function edit<Json = PackageJson>(folder: string, change: (json: Json) => unknown, file = "package.json"): void {
  const json: Json = JSON.parse(readFileSync(join(folder, file), "utf8"));
  change(json);
  writeFileSync(join(folder, file), `${JSON.stringify(json, null, 2)}\n`);
}

function setKernelRange(range: string): void {
  for (const folder of folders)
    edit(folder, ({ peerDependencies, pie }) => {
      if (peerDependencies?.["@pie/kernel"]) peerDependencies["@pie/kernel"] = range;
      if (pie?.kernel) pie.kernel = range;
    });
}

/** Done by hand, since npm would ask the registry, and might change more. */
function updateLockfile(lock: { version?: string; packages: Record<string, PackageJson> }): void {
  lock.version = packageJsonOf(root).version;
  for (const folder of [root, ...folders]) {
    const { version, peerDependencies } = packageJsonOf(folder);
    Object.assign(lock.packages[relative(root, folder).replaceAll(sep, posix.sep)] ?? {}, {
      version,
      peerDependencies,
    });
  }
}

function changelogOf(folder: string): string {
  const path = join(folder, "CHANGELOG.md");
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}

/** changesets passes over a workspace's root, so the distribution's changelog is gathered from the others. */
function gatherChangelog(version?: string): void {
  const changes = folders.flatMap((folder) => {
    const section = changelogOf(folder).split(/^## /m)[1] ?? "";
    const items = section.match(/^- .*(\n+ {2}.*)*/gm);
    return items ? [`### ${packageJsonOf(folder).name}`, items.join("\n").replace(/ +$/gm, "")] : [];
  });
  const earlier = changelogOf(root)
    .split(/^(?=## )/m)
    .slice(1)
    .join("");
  const text = ["# @pie/pie", `## ${version}`, ...changes, earlier].join("\n\n");
  writeFileSync(join(root, "CHANGELOG.md"), `${text.trimEnd()}\n`);
}

const changesets = createRequire(import.meta.url).resolve("@changesets/cli/bin.js");
// When a peer leaves its range, changesets makes a major release of whatever has that peer.
setKernelRange("*");
const { status } = spawnSync(process.execPath, [changesets, "version"], { stdio: "inherit" });
const version = kernelVersion();
setKernelRange(`^${version}`);
if (status !== 0) process.exit(1);

if (packageJsonOf(root).version !== version) {
  edit(root, (json) => (json.version = version));
  gatherChangelog(version);
}
edit(root, updateLockfile, "package-lock.json");

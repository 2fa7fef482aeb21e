// Builds each package whose sources changed, or those named: `npm run build -- files shell`.
import { copyFileSync, readdirSync, statSync, utimesSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { bundle } from "../plugins/authoring/src/bundle.ts";
import { replaceDist, withDraft } from "../plugins/authoring/src/dist.ts";
import { writeDeclarations } from "./declarations.ts";
import { packAll } from "./pack.ts";
import { packageFolders, packageJsonOf } from "./workspace.ts";

const root = resolve(fileURLToPath(import.meta.url), "../..");
const folders = packageFolders(root);
const named = process.argv.slice(2);

function modified(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => modified(join(path, name))));
}

const newest = (folder: string, paths: string[]): number => Math.max(...paths.map((to) => modified(join(folder, to))));
const tooling = newest(root, ["scripts", "plugins/authoring/src", "package-lock.json", "LICENSE"]);
const markOf = (folder: string): string => join(folder, "dist/NOTICES.md");

function isDue(folder: string, name: string, sources: string[]): boolean {
  if (named.length > 0) return named.includes(name);
  return Math.max(tooling, newest(folder, sources)) > modified(markOf(folder));
}

/** For what has no manifest: the kernel, testkit and the `pie` program. */
async function buildLibrary(folder: string, entries: Record<string, string>, keep?: string[]): Promise<void> {
  const rolldown = await import("rolldown");
  await withDraft(folder, async (out) => {
    await bundle(rolldown, { folder, json: packageJsonOf(folder), entries, out });
    replaceDist(folder, out, keep);
  });
}

/** What `pie plugin build` does. It imports the kernel, so it can load only once that is built. */
async function buildPlugin(folder: string): Promise<void> {
  const { build } = await import("../plugins/authoring/src/build.ts");
  const { readPackage } = await import("../plugins/authoring/src/package.ts");
  const cache = join(root, "node_modules/.cache/pie");
  await build(readPackage(folder), { cache, compiled: cache, shared: {} });
}

const due = folders.filter((folder) => {
  const sources = readdirSync(folder).filter((name) => !/^(dist|node_modules|test)$/.test(name));
  return isDue(folder, basename(folder), sources);
});
for (const folder of due) {
  // npm packs a licence only from the package's own folder.
  copyFileSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  if (folder === folders[0]) await buildLibrary(folder, { index: "src/index.ts", node: "src/node/index.ts" });
  else if (packageJsonOf(folder).pie) await buildPlugin(folder);
  else await buildLibrary(folder, { index: "src/index.ts" });
  // Until its types and tarball are written too, it stays due.
  utimesSync(markOf(folder), 0, 0);
}
if (isDue(root, "pie", ["package.json", "plugins/cli/src", "kernel/src/node"]))
  await buildLibrary(root, { pie: "plugins/cli/src/bin.ts" }, ["packages"]);
if (due.length > 0) writeDeclarations(root, due);
await packAll(root, folders, due);
for (const folder of due) utimesSync(markOf(folder), new Date(), new Date());

// Builds each package whose sources changed, or those named: `npm run build -- files shell`.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type * as Kernel from "@pie/kernel";
import { bundle, readPackage } from "./bundle.ts";
import { writeDeclarations } from "./declarations.ts";
import { writeNotices } from "./notices.ts";
import { packAll } from "./pack.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const require = createRequire(import.meta.url);
const license = readFileSync(join(root, "LICENSE"), "utf8");
const named = process.argv.slice(2);
const built: string[] = [];

function modified(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => modified(join(path, name))));
}

const common = Math.max(modified(join(root, "scripts")), modified(join(root, "package-lock.json")));

async function buildPackage(folder: string, entries: Record<string, string>, alsoFrom: string[] = []): Promise<void> {
  const sources = ["package.json", ...Object.values(entries).map(dirname), ...alsoFrom].map((path) =>
    modified(join(folder, path)),
  );
  const stale = Math.max(common, ...sources) > modified(join(folder, "dist/NOTICES.md"));
  if (named.length > 0 ? !named.includes(folder === root ? "pie" : basename(folder)) : !stale) return;
  const bundled = await bundle(folder, entries);
  if (folder !== root && readPackage(folder).pie) writeManifest(folder);
  writeNotices(folder, bundled, license);
  if (folder !== root) built.push(folder);
}

function writeManifest(folder: string): void {
  const { describe }: typeof Kernel = require("@pie/kernel");
  const json = readPackage(folder);
  const main = "./dist/index.cjs";
  const pie = {
    kernel: json.peerDependencies?.["@pie/kernel"],
    main,
    ...describe(require(join(folder, main)).default),
  };
  writeFileSync(join(folder, "package.json"), `${JSON.stringify({ ...json, pie }, null, 2)}\n`);
}

await buildPackage(join(root, "kernel"), { index: "src/index.ts", node: "src/node/index.ts" });
const plugins = readdirSync(join(root, "plugins")).map((name) => join(root, "plugins", name));
for (const folder of plugins) await buildPackage(folder, { index: "src/index.ts", ...readPackage(folder).bundle?.entries });
await buildPackage(root, { pie: "plugins/cli/src/bin.ts" }, ["kernel/src/node"]);
if (built.length > 0) writeDeclarations(root, built);
await packAll(root, [join(root, "kernel"), ...plugins], built);

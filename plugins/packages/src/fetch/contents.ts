import { lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { attempt } from "@pie/kernel/node";

/** What a folder on the shelf held when it was put there, and the packages in it whose scripts had run. */
type Contents = { sizes: Record<string, number>; scriptsRun: string[] };

const recordIn = (folder: string): string => join(folder, "contents.json");

export function recordContents(folder: string, scriptsRun: string[]): void {
  const sizes = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => [relative(folder, path), lstatSync(path).size]);
  writeFileSync(recordIn(folder), JSON.stringify({ sizes: Object.fromEntries(sizes), scriptsRun }));
}

/** Nothing if the folder is gone, or a file in it is gone or has another size. */
export function intactContents(folder: string): Contents | undefined {
  return attempt(() => {
    const contents: Contents = JSON.parse(readFileSync(recordIn(folder), "utf8"));
    const isWhole = Object.entries(contents.sizes).every(([path, size]) => lstatSync(join(folder, path)).size === size);
    return isWhole ? contents : undefined;
  });
}

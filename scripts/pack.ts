import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

/**
 * Puts each package's tarball in `dist/packages`, with an index of their package.json files. The `@pie` scope is not
 * ours on the public registry, so this is where `pie install npm:@pie/NAME` gets them.
 */
export async function packAll(root: string, folders: string[], changed: string[]): Promise<void> {
  const out = join(root, "dist/packages");
  const tarballOf = (folder: string): string => join(out, `${basename(folder)}.tgz`);
  const stale = folders.filter((folder) => changed.includes(folder) || !existsSync(tarballOf(folder)));
  if (stale.length === 0) return;
  const [{ default: pacote }, { default: Arborist }] = await Promise.all([
    import("pacote"),
    import("@npmcli/arborist"),
  ]);
  mkdirSync(out, { recursive: true });
  const options = { Arborist, ignoreScripts: true };
  for (const folder of stale) writeFileSync(tarballOf(folder), await pacote.tarball(`file:${folder}`, options));
  const index = folders.map((folder) => {
    const { devDependencies: _, ...json } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const integrity = `sha512-${hash("sha512", readFileSync(tarballOf(folder)), "base64")}`;
    return [json.name, { ...json, file: basename(tarballOf(folder)), integrity }];
  });
  writeFileSync(join(out, "index.json"), JSON.stringify(Object.fromEntries(index)));
}

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Arborist from "@npmcli/arborist";
import { PieError } from "@pie/kernel";
import { type Bundled, isOurScope } from "../bundled.ts";
import type { Locked } from "../lockfile.ts";
import { hasOwnRegistry, type NpmOptions } from "./npm-options.ts";
import { withOwnScope } from "./own-scope.ts";

export type Wanted = Record<"dependencies" | "optionalDependencies", Record<string, string>>;
type Tree = NonNullable<Locked["tree"]>;

/** Settings of the user's that would change what a tree holds, or put registry hosts in it. */
const FIXED = {
  packageLock: true,
  packageLockOnly: false,
  lockfileVersion: 3,
  omitLockfileRegistryResolved: true,
  installStrategy: "hoisted",
  workspacesEnabled: false,
  save: true,
};

/** Installs them in `folder`, exactly as in `locked` if that is given, and gives the tree to lock. */
export async function installDependencies(
  folder: string,
  { wanted, locked }: { wanted: Wanted; locked?: Tree },
  options: NpmOptions,
  bundled: Map<string, Bundled>,
): Promise<Tree> {
  const lockfile = join(folder, "package-lock.json");
  writeFileSync(join(folder, "package.json"), JSON.stringify({ name: "pie-plugin-root", ...wanted }));
  if (locked) writeFileSync(lockfile, JSON.stringify({ lockfileVersion: 3, packages: { "": wanted, ...locked } }));
  await withOwnScope({ ...options, ...FIXED }, bundled, async (scoped) => {
    const arborist = new Arborist({ ...scoped, path: folder });
    // `complete` also opens shrinkwraps, which can name any address for any package.
    const { inventory } = await arborist.buildIdealTree({ complete: true } as Arborist.BuildIdealTreeOptions);
    const isStranger = ({ name, packageName, resolved, inBundle }: Arborist.Node): boolean =>
      [name, packageName ?? ""].some(isOurScope) &&
      !inBundle &&
      Boolean(resolved) &&
      !resolved?.startsWith(String(scoped["@pie:registry"]));
    const stranger = hasOwnRegistry(options) ? undefined : [...inventory.values()].find(isStranger);
    if (stranger)
      throw new PieError(
        "package_not_found",
        `it needs ${isOurScope(stranger.name) ? stranger.name : stranger.packageName} from ${stranger.resolved}, which is not pie's.`,
      );
    await arborist.reify();
  });

  const { "": _root, ...tree }: Record<string, { name?: string; integrity?: string }> = JSON.parse(
    readFileSync(lockfile, "utf8"),
  ).packages;
  for (const [path, node] of Object.entries(tree)) {
    // Two builds of one pie need not pack the same bytes.
    if (isOurScope(node.name ?? path.split("node_modules/").at(-1) ?? "") && !hasOwnRegistry(options))
      delete node.integrity;
  }
  return tree;
}

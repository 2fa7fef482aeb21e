import { createRequire } from "node:module";
import { join } from "node:path";
import { checkManifest, type Manifest, messageOf, PieError } from "@pie/kernel";
import { attempt, type CodeOptions } from "@pie/kernel/node";
import { bundle, type Rolldown } from "./bundle.ts";
import { replaceDist, withDraft } from "./dist.ts";
import { defectOf, manifestOfDraft, resourcesOf } from "./manifest.ts";
import { type Package, writeManifest } from "./package.ts";

/** The rolldown that the package has installed. pie carries none, since it is a large native program. */
export function rolldownOf({ folder }: Package): Rolldown | undefined {
  const require = createRequire(join(folder, "package.json"));
  return attempt(() => require.resolve("rolldown")) ? require("rolldown") : undefined;
}

/** Writes the bundle, the notices and the manifest, or else changes nothing. */
export async function build(pack: Package, code: CodeOptions): Promise<Manifest> {
  const { folder, json, entry } = pack;
  const resources = resourcesOf(pack);
  const defects = resources.flatMap((path) => defectOf(folder, path) ?? []);
  if (defects.length > 0) throw new PieError("invalid_plugin", defects.join("\n"));
  if (!entry) {
    if (resources.length > 0 && !json.pie?.main) return checkManifest(json.pie);
    const hint = 'A package of resources alone has "skills", "prompts" or "themes" in its manifest, and no "main".';
    throw new PieError("nothing_to_build", `${folder} has no src/index.ts.`, { hint });
  }
  const rolldown = rolldownOf(pack);
  if (!rolldown) {
    const hint = `In ${folder}, run: npm install${json.devDependencies?.rolldown ? "" : " --save-dev rolldown"}`;
    throw new PieError("no_bundler", "Building needs rolldown, which this package has not installed.", { hint });
  }
  return withDraft(folder, async (draft) => {
    await bundlePlugin(rolldown, pack, entry, draft);
    const manifest = await manifestOfDraft(pack, entry, draft, code);
    writeManifest(folder, manifest);
    replaceDist(folder, draft);
    return manifest;
  });
}

export async function bundlePlugin(rolldown: Rolldown, pack: Package, entry: string, out: string): Promise<void> {
  // The loader hands every plugin the kernel, whether or not it is listed as a peer.
  const json = { ...pack.json, peerDependencies: { "@pie/kernel": "*", ...pack.json.peerDependencies } };
  await bundle(rolldown, { folder: pack.folder, json, entries: { index: entry }, out }).catch((cause: unknown) => {
    throw new PieError("build_failed", messageOf(cause), { cause });
  });
}

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { blame, checkManifest, type Manifest } from "@pie/kernel";
import { attempt, type CodeOptions } from "@pie/kernel/node";
import { bundlePlugin, rolldownOf } from "./build.ts";
import { checkPackage } from "./check-package.ts";
import { checkSchemas } from "./check-schemas.ts";
import { withDraft } from "./dist.ts";
import { error, type Finding, warning } from "./finding.ts";
import { MAIN, manifestOfDraft, manifestOfSource } from "./manifest.ts";
import type { Package } from "./package.ts";

const REBUILD = "Run: pie plugin build";

/** All that is wrong with the package. It changes nothing. */
export async function check(pack: Package, code: CodeOptions): Promise<Finding[]> {
  const asFinding = (thrown: unknown): Finding[] => {
    const { code, message, details } = blame(thrown);
    return [error(code, message, details.hint)];
  };
  return [...(await checkPackage(pack).catch(asFinding)), ...(await checkCode(pack, code).catch(asFinding))];
}

async function checkCode(pack: Package, code: CodeOptions): Promise<Finding[]> {
  const { folder, json, entry } = pack;
  if (!entry) return checkSchemas(checkManifest(json.pie));
  const against = (fresh: Manifest): Finding[] => [...staleManifest(json.pie ?? {}, fresh), ...checkSchemas(fresh)];
  const isBuilt = existsSync(join(folder, MAIN));
  const unbuilt = warning("not_built", "It has no bundle yet, so it runs from source, which is slower.", REBUILD);
  const rolldown = rolldownOf(pack);
  if (!rolldown) {
    const unchecked = warning("no_bundler", "Without rolldown, the bundle cannot be checked.", "Run: npm install");
    return [...against(await manifestOfSource(pack, entry, code)), isBuilt ? unchecked : unbuilt];
  }
  return withDraft(folder, async (draft) => {
    await bundlePlugin(rolldown, pack, entry, draft);
    const found = against(await manifestOfDraft(pack, entry, draft, code));
    return [...found, ...(isBuilt ? staleBundle(join(folder, "dist"), draft) : [unbuilt])];
  });
}

function staleManifest(stated: Manifest, fresh: Manifest): Finding[] {
  const keys = Object.keys({ ...stated, ...fresh }) as (keyof Manifest)[];
  const changed = keys.filter((key) => !isDeepStrictEqual(stated[key], fresh[key]));
  if (changed.length === 0) return [];
  return [error("stale_manifest", `The manifest in package.json is stale, in: ${changed.join(", ")}.`, REBUILD)];
}

/** Compares bytes, since the times of files say nothing after a checkout. */
function staleBundle(dist: string, draft: string): Finding[] {
  const differs = (name: string): boolean =>
    statSync(join(draft, name)).isFile() &&
    !attempt(() => readFileSync(join(dist, name)).equals(readFileSync(join(draft, name))));
  const isStale = readdirSync(draft, { recursive: true, encoding: "utf8" }).some(differs);
  return isStale ? [error("stale_bundle", "The bundle in dist is not what the source builds.", REBUILD)] : [];
}

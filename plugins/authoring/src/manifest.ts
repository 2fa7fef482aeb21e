import { existsSync, realpathSync } from "node:fs";
import { devNull } from "node:os";
import { join, sep } from "node:path";
import { checkManifest, describe, type Manifest, messageOf, PieError } from "@pie/kernel";
import { type CodeOptions, importPlugin, inPackage, KERNEL_VERSION } from "@pie/kernel/node";
import type { Package } from "./package.ts";

export const MAIN = "./dist/index.cjs";

/** The paths that an author writes into the manifest; the rest comes from the code. */
export function resourcesOf({ json }: Package): string[] {
  const { skills, prompts, themes } = json.pie ?? {};
  checkManifest({ skills, prompts, themes });
  return [skills ?? [], prompts ?? [], themes ?? []].flat();
}

/** What is wrong with a path that the manifest names. */
export function defectOf(folder: string, path: string): string | undefined {
  if (!existsSync(join(folder, path))) return `The manifest names ${path}, which does not exist.`;
  try {
    inPackage(folder, path);
    return undefined;
  } catch (error) {
    return `${messageOf(error)}.`;
  }
}

/** Runs the source, and gives the manifest that the package should have. */
export async function manifestOfSource(pack: Package, entry: string, code: CodeOptions): Promise<Manifest> {
  try {
    return whole(pack, describe(await importPlugin(join(pack.folder, entry), code)));
  } catch (cause) {
    const frames = cause instanceof Error ? (cause.stack ?? "").split("\n").slice(1) : [];
    const places = frames.map((frame) => frame.split(realpathSync(pack.folder) + sep)[1] ?? "");
    const place = places.map((text) => /^(?!node_modules).+?:\d+/.exec(text)?.[0]).find(Boolean);
    throw new PieError("invalid_plugin", `${place ?? entry}: ${messageOf(cause)}`, { cause });
  }
}

/** The same from a draft of its bundle. */
export async function manifestOfDraft(
  pack: Package,
  entry: string,
  draft: string,
  code: CodeOptions,
): Promise<Manifest> {
  try {
    // A draft's compiled code is not worth keeping.
    return whole(pack, describe(await importPlugin(join(draft, "index.cjs"), { ...code, compiled: devNull })));
  } catch (cause) {
    // The source most likely fails in the same way, and can name the line.
    await manifestOfSource(pack, entry, code);
    throw new PieError("invalid_plugin", `${entry} runs, but its bundle does not: ${messageOf(cause)}`, { cause });
  }
}

function whole({ json }: Package, described: Manifest): Manifest {
  const { kernel: stated = `^${KERNEL_VERSION}`, skills, prompts, themes } = json.pie ?? {};
  const kernel = json.peerDependencies?.["@pie/kernel"] ?? stated;
  return { kernel, main: MAIN, skills, prompts, themes, ...described };
}

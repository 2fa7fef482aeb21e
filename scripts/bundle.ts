import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";

export interface PackageJson {
  name: string;
  version: string;
  license?: string;
  exports?: Record<string, unknown>;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  /** `inject` replaces a global by an import; `external` names modules that are required but never run. */
  bundle?: { inject?: Record<string, [module: string, name: string]>; external?: string[] };
  pie?: object;
}

export const readPackage = (folder: string): PackageJson =>
  JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/**
 * Bundles the entries into `dist`, with everything but the package's dependencies and peers, and gives the paths of
 * the files that went in. The format is CommonJS: importing node:http as an ES module alone costs 30 ms.
 * `paths` names modules to leave out, and where to require them from.
 */
export async function bundle(
  folder: string,
  input: Record<string, string>,
  paths: Record<string, string> = {},
): Promise<string[]> {
  const { dependencies, peerDependencies, bundle: options } = readPackage(folder);
  const outside = [...Object.keys({ ...dependencies, ...peerDependencies, ...paths }), ...(options?.external ?? [])];
  const dir = join(folder, "dist");
  rmSync(dir, { recursive: true, force: true });
  const { output } = await build({
    cwd: folder,
    input,
    platform: "node",
    external: (id) => outside.some((name) => id === name || id.startsWith(`${name}/`)),
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "node20.19", inject: options?.inject ?? {} },
    output: {
      dir,
      paths,
      format: "cjs",
      exports: "named",
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      dynamicImportInCjs: false,
      comments: false,
      // Names are kept, so that stack traces in the log can be read.
      minify: { compress: true, mangle: false, codegen: { removeWhitespace: false } },
    },
  });
  return output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
}

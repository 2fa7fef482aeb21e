import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type InputOptions } from "rolldown";

const WITHOUT_FETCH: InputOptions["transform"] = {
  inject: { Headers: [fileURLToPath(new URL("light-headers.ts", import.meta.url)), "Headers"] },
  define: { "globalThis.ReadableStream": "undefined" },
};

export interface PackageJson {
  name: string;
  version: string;
  license?: string;
  exports?: Record<string, unknown>;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  bundle?: {
    /** More files for `dist`, by name, such as a program that runs in a process of its own. */
    entries?: Record<string, string>;
    /** Modules that are required but never run. */
    external?: string[];
    /** Dependencies that are installed only for their types. */
    inline?: string[];
    /** Keeps an SDK that only builds requests from loading Node's web streams and `fetch`. */
    withoutFetch?: boolean;
    /** Drops every module whose exports go unused. */
    pure?: boolean;
  };
  pie?: object;
}

export const readPackage = (folder: string): PackageJson =>
  JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/**
 * Bundles the entries into `dist`, with everything but the package's dependencies and peers, and gives the paths of
 * the files that went in. The format is CommonJS: importing node:http as an ES module alone costs 30 ms.
 */
export async function bundle(folder: string, input: Record<string, string>): Promise<string[]> {
  const { dependencies, peerDependencies, bundle: options } = readPackage(folder);
  const outside = [...Object.keys({ ...dependencies, ...peerDependencies }), ...(options?.external ?? [])];
  const dir = join(folder, "dist");
  rmSync(dir, { recursive: true, force: true });
  const { output } = await build({
    cwd: folder,
    input,
    platform: "node",
    external: (id) =>
      !options?.inline?.includes(id) && outside.some((name) => id === name || id.startsWith(`${name}/`)),
    treeshake: { moduleSideEffects: !options?.pure },
    resolve: { mainFields: ["module", "main"] },
    transform: { target: "node20.19", ...(options?.withoutFetch && WITHOUT_FETCH) },
    output: {
      dir,
      format: "cjs",
      strict: true,
      exports: "named",
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      dynamicImportInCjs: false,
      postBanner: '"use compile cache";',
      comments: false,
      // Names are kept, so that stack traces in the log can be read.
      minify: { compress: true, mangle: false, codegen: { removeWhitespace: false } },
    },
  });
  return output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
}

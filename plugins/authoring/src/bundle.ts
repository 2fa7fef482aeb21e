// This file, dist.ts and notices.ts also build the kernel, so they import nothing of it.
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, resolve, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type * as RolldownModule from "rolldown";
import { writeNotices } from "./notices.ts";
import type { Package } from "./package.ts";

export type Rolldown = Pick<typeof RolldownModule, "build">;

export interface Job extends Pick<Package, "folder" | "json"> {
  /** Each bundle's source, by its name. */
  entries: Record<string, string>;
  out: string;
}

const mapValues = <T>(table: Record<string, string> = {}, map: (value: string, key: string) => T): Record<string, T> =>
  Object.fromEntries(Object.entries(table).map(([key, value]) => [key, map(value, key)]));

/** Fills `out` with the bundles, the files to copy and the notices. */
export async function bundle(rolldown: Rolldown, job: Job): Promise<void> {
  const { output } = await rolldown.build(optionsFor(job)).catch((cause: unknown) => {
    throw new Error(explain(cause, job.folder), { cause });
  });
  const bundled = output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
  writeNotices(job, [...bundled, ...copyFiles(job)]);
}

/** Bundles all but dependencies and peers. The format is CommonJS: importing node:http as an ES module costs 30 ms. */
function optionsFor({ folder, json, entries, out }: Job): RolldownModule.BuildOptions {
  const { external = [], inline = [], pure, alias, define = {}, inject } = json.bundle ?? {};
  const outside = Object.keys({ ...json.dependencies, ...json.optionalDependencies, ...json.peerDependencies });
  outside.push(...external);
  const located = (module: string): string => (module.startsWith(".") ? resolve(folder, module) : module);
  return {
    cwd: folder,
    input: { ...json.bundle?.entries, ...entries },
    platform: "node",
    external: (id) => !inline.includes(id) && outside.some((name) => id === name || id.startsWith(`${name}/`)),
    treeshake: { moduleSideEffects: !pure },
    resolve: { mainFields: ["module", "main"], alias: mapValues(alias, located) },
    transform: {
      target: "node20.19",
      define,
      inject: mapValues(inject, (module, name): [string, string] => [located(module), name]),
    },
    checks: { pluginTimings: false },
    // rolldown would leave the import in, to fail on a user's machine.
    onLog: (level, log, handle) => handle(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
    output: {
      dir: out,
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
  };
}

/** One line for each of rolldown's errors, as `file:line:column: cause`. */
function explain(failure: unknown, folder: string): string {
  const { errors = [failure as RolldownModule.RolldownError] } = failure as { errors?: RolldownModule.RolldownError[] };
  const lines = errors.map((error) => {
    const { id, loc } = error;
    const file = loc?.file ?? id;
    const place = file && loc ? `${relative(folder, resolve(folder, file))}:${loc.line}:${loc.column + 1}: ` : "";
    return place + causeOf(error);
  });
  return lines.join("\n");
}

function causeOf({ code, exporter, message }: RolldownModule.RolldownError): string {
  if (code === "UNRESOLVED_IMPORT" && exporter) return `Cannot find "${exporter}".`;
  // rolldown's advice is another format, which is not the author's to choose.
  if (/top-level await/i.test(message)) return "Top-level await cannot be bundled. Move it into the plugin's setup.";
  const [first = ""] = stripVTControlCharacters(message).trim().split("\n");
  return first.replace(/^\[\w+\] /, "");
}

/** Gives the paths of what it copied. */
function copyFiles({ folder, json, out }: Job): string[] {
  return Object.entries(json.bundle?.copy ?? {}).map(([place, source]) => {
    if (!resolve(out, place).startsWith(out + sep)) throw new Error(`bundle.copy: ${place} is not inside dist.`);
    const from = source.startsWith(".")
      ? resolve(folder, source)
      : createRequire(join(folder, "package.json")).resolve(source);
    cpSync(from, resolve(out, place), { recursive: true, dereference: true });
    return from;
  });
}

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { constants, Script } from "node:vm";
import type { Plugin } from "../plugin.ts";
import { cacheEntry, stampOf } from "./cache.ts";

export interface CodeOptions {
  /** Folders for what is derived from source files, and for what V8 makes of bundles. */
  cache: string;
  compiled: string;
  /** Modules that plugins get from pie, so that there is never a second copy. */
  shared: Record<string, unknown>;
}

const unsavedCaches: (() => void)[] = [];

/** Evaluates a plugin afresh: a bundle directly, anything else through jiti. `files` gets the path of each file read. */
export async function importPlugin(path: string, options: CodeOptions, files: string[] = []): Promise<Plugin> {
  if (path.endsWith(".cjs")) {
    files.push(path);
    const exported = runBundle(path, options) as Plugin & { default?: Plugin };
    return exported.default ?? exported;
  }
  const { createJiti } = await import("jiti");
  const jiti = createJiti(path, { virtualModules: options.shared, fsCache: join(options.cache, "jiti") });
  const before = new Set(Object.keys(jiti.cache));
  try {
    const source = readFileSync(path, "utf8");
    const exported = await jiti.evalModule(source, { filename: path, async: true, forceTranspile: true });
    return (exported as { default: Plugin }).default;
  } finally {
    const own = Object.keys(jiti.cache).filter((file) => !before.has(file) && !file.includes("node_modules"));
    for (const file of own) delete jiti.cache[file];
    files.push(path, ...own);
  }
}

/** Unlike `require`, this keeps the code that V8 compiled while the bundle ran, and forgets the bundle on unloading. */
export function runBundle(
  path: string,
  options: CodeOptions,
  modules = new Map<string, { exports: unknown }>(),
): unknown {
  const known = modules.get(path);
  if (known) return known.exports;
  const native = (id: string): unknown =>
    (id.startsWith("node:") && process.getBuiltinModule(id)) || createRequire(path)(id);
  const require = (id: string): unknown =>
    options.shared[id] ?? (/^\..*\.cjs$/.test(id) ? runBundle(join(dirname(path), id), options, modules) : native(id));
  require.resolve = (id: string): string => createRequire(path).resolve(id);
  const module = { exports: {} };
  modules.set(path, module);
  compile(path, options.compiled).runInThisContext()(module, module.exports, require, path, dirname(path));
  return module.exports;
}

function compile(path: string, cache: string): Script {
  const text = readFileSync(path, "utf8");
  const source = `(function(module,exports,require,__filename,__dirname){${text}\n})`;
  const options = { filename: path, importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER };
  // Code from V8's cache cannot call import(), so a bundle must say that it does not.
  if (!text.startsWith('"use compile cache"')) return new Script(source, options);
  const entry = cacheEntry(cache, path);
  const stamp = Buffer.from(`${stampOf(path)}\n`);
  const stored = entry.read();
  const cachedData = stored?.subarray(0, stamp.length).equals(stamp) ? stored.subarray(stamp.length) : undefined;
  const script = new Script(source, { ...options, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    if (unsavedCaches.length === 0) process.once("exit", () => unsavedCaches.forEach((save) => save()));
    unsavedCaches.push(() => entry.write(Buffer.concat([stamp, script.createCachedData()])));
  }
  return script;
}

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { loadFailure, type Manifest, messageOf, type PluginSource, type PluginTable } from "@pie/kernel";
import { attempt, type CodeOptions, fromCode, fromManifest } from "@pie/kernel/node";
import type { Candidate } from "./services.ts";

/** Says that a .pie folder has installed packages. Its format is @pie/packages' own. */
export const LOCKFILE = "packages.json";

const ENTRIES = ["src/index.ts", "index.ts"];

type PackageJson = NonNullable<Candidate["package"]> & { pie?: Manifest };

/** Takes a loose file, a folder with an index.ts, or a package. Source wins over a bundle, unless `built` is asked for. */
export function locate(path: string, built = false): Candidate {
  if (!built && !statSync(path).isDirectory()) return { name: nameOfFile(path), path, entry: path };
  let json: PackageJson = {};
  try {
    json = Object(JSON.parse(readFileSync(join(path, "package.json"), "utf8").trim()));
  } catch (error) {
    if (error instanceof SyntaxError) return { name: basename(path), path, defect: `package.json: ${error.message}` };
  }
  const { name, version, description, pie: manifest } = json;
  const hasBundle = built && manifest?.main !== undefined && existsSync(join(path, String(manifest.main)));
  const entry = hasBundle ? undefined : ENTRIES.map((file) => join(path, file)).find((file) => existsSync(file));
  const defect = manifest || entry ? undefined : 'it has neither "pie" in its package.json nor an index.ts';
  const identity = typeof name === "string" ? name.replace(/^@pie\//, "") : basename(path);
  return { name: identity, path, package: { name, version, description }, manifest, entry, defect };
}

function nameOfFile(path: string): string {
  const { name, dir } = parse(path);
  return name === "index" ? basename(basename(dir) === "src" ? dirname(dir) : dir) : name;
}

export const namesIn = (folder: string): string[] =>
  statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];

export function pluginsIn(folder: string): Candidate[] {
  const names = namesIn(folder);
  const isPlugin = (path: string): boolean =>
    statSync(path, { throwIfNoEntry: false })?.isFile()
      ? /(?<!\.d|\.test)\.[cm]?[jt]s$/i.test(path)
      : ["package.json", ...ENTRIES].some((name) => existsSync(join(path, name)));
  const paths = names.flatMap((name) => (name.startsWith(".") ? [] : join(folder, name)));
  return paths.filter(isPlugin).map((path) => locate(path));
}

export async function read(candidate: Candidate, plugins: PluginTable, code: CodeOptions): Promise<PluginSource> {
  const { name, path, manifest = {}, entry, defect } = candidate;
  if (candidate.checked)
    return { name, path, manifest, load: async () => (await fromManifest(path, manifest, code)).load() };
  try {
    if (defect) throw new Error(defect);
    if (!entry) return { name, path, ...(await fromManifest(path, manifest, code)) };
    // What the package says of its code may be stale; the rest still holds.
    const { kernel, skills, prompts, themes } = manifest;
    const stated = await fromManifest(path, { kernel, skills, prompts, themes }, code);
    const derived = await fromCode(entry, plugins, code);
    return { name, path, manifest: { ...stated.manifest, ...derived.manifest }, load: derived.load };
  } catch (cause) {
    throw loadFailure(name, cause);
  }
}

/** Stands in for a plugin that could not be read. If there is any sign that it guards something, it denies every call. */
export function standIn({ name, path, manifest, entry, defect }: Candidate, failure: unknown): PluginSource {
  const file = entry ?? (defect && join(path, "package.json"));
  const signs = `${JSON.stringify(manifest)} ${file && textFrom(file, new Set())}`;
  const cause = new Error(messageOf((failure as Error).cause));
  return {
    name,
    path,
    manifest: /\b(gate|wraps)\b/.test(signs) ? { hooks: { gate: {} } } : {},
    load: () => Promise.reject(cause),
  };
}

/** A file's text, and that of the files beside it which it imports. */
function textFrom(path: string, seen: Set<string>): string {
  if (seen.has(path)) return "";
  seen.add(path);
  const spellings = [path, `${path}.ts`, `${path}.js`, path.replace(/js$/, "ts"), join(path, "index.ts")];
  const file = spellings.find((spelling) => attempt(() => statSync(spelling).isFile()));
  const text = (file && attempt(() => readFileSync(file, "utf8"))) ?? "";
  const imports = [...text.matchAll(/(?:from|import|require)[\s(]*["'`](\.\.?\/[^"'`]+)/g)];
  return [text, ...imports.map(([, next = ""]) => textFrom(join(dirname(file ?? path), next), seen))].join("\n");
}

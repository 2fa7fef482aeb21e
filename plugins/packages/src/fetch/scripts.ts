import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, type Pie, PieError } from "@pie/kernel";
import { isPackageName, type Locked } from "../lockfile.ts";
import { packageIn } from "../shelf.ts";
import { readPackageJson } from "./package-json.ts";

/** A package with install scripts. It has an `origin` unless it came from a registry; an alias is not its `name`. */
export type Scripted = { name: string; path: string; origin?: string };

/** Those in a folder on the shelf. */
export function scriptedIn(folder: string, own: Omit<Scripted, "path">, { tree = {} }: Locked): Scripted[] {
  const place = packageIn(folder, own.name);
  const { scripts = {} } = readPackageJson(place);
  const builds = scripts.preinstall || scripts.install || scripts.postinstall || existsSync(join(place, "binding.gyp"));
  const others = Object.entries<{ name?: string; resolved?: string }>(tree).flatMap(([path, node]) =>
    "hasInstallScript" in node && existsSync(join(folder, path))
      ? { name: node.name ?? path.split("node_modules/").at(-1) ?? "", path, origin: node.resolved }
      : [],
  );
  const all = [...others, ...(builds ? [{ ...own, path: `node_modules/${own.name}` }] : [])];
  return all.filter(({ name, path }) => isPackageName(name) && /^[\w@./~-]+$/.test(path));
}

export async function runScripts(pie: Pie, folder: string, due: Scripted[]): Promise<void> {
  if (due.length === 0) return;
  const text = `Running the install scripts of ${due.map(({ name }) => name).join(", ")}`;
  pie.show({ type: "notice", level: "info", text });
  await npmScripts(["rebuild", "--prefix=.", ...due.map(({ path }) => `./${path}`)], folder, pie.env);
}

/** Leaves scripts to npm itself, which has node-gyp. The arguments must be plain words: on Windows they pass a shell. */
export async function npmScripts(args: string[], cwd: string, env: Pie["env"]): Promise<void> {
  const options = { cwd, env, shell: process.platform === "win32", maxBuffer: 1 << 26 };
  await promisify(execFile)("npm", [...args, "--global=false", "--ignore-scripts=false"], options).catch(
    (cause: { stderr?: string }) => {
      throw new PieError(
        "script_failed",
        `an install script failed:\n${cause.stderr?.slice(-1500).trim() || messageOf(cause)}`,
        { cause },
      );
    },
  );
}

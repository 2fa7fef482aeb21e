import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, type Pie, PieError } from "@pie/kernel";
import { attempt } from "@pie/kernel/node";
import { isPackageName, type Locked } from "../lockfile.ts";
import { packageIn } from "../shelf.ts";
import { readPackageJson } from "./package-json.ts";

/** The packages in a folder on the shelf that have install scripts. */
function scripted(folder: string, name: string, { tree = {} }: Locked): string[] {
  const { scripts = {} } = readPackageJson(packageIn(folder, name));
  const own =
    scripts.preinstall ||
    scripts.install ||
    scripts.postinstall ||
    existsSync(join(packageIn(folder, name), "binding.gyp"));
  const others = Object.entries(tree).flatMap(([path, node]) =>
    "hasInstallScript" in node && existsSync(join(folder, path)) ? (path.split("node_modules/").at(-1) ?? []) : [],
  );
  return [...new Set([...others, ...(own ? [name] : [])])].filter(isPackageName);
}

/** Runs, once, the install scripts of the packages that the user has allowed. Gives the names of the others. */
export async function runScripts(
  pie: Pie,
  folder: string,
  name: string,
  locked: Locked,
  allowed: string[],
): Promise<string[]> {
  const record = join(folder, "scripts-run.json");
  const done = attempt((): string[] => JSON.parse(readFileSync(record, "utf8"))) ?? [];
  const waiting = scripted(folder, name, locked).filter((each) => !done.includes(each));
  const due = waiting.filter((each) => allowed.includes(each));
  if (due.length > 0) {
    pie.show({ type: "notice", level: "info", text: `Running the install scripts of ${due.join(", ")}` });
    await npmScripts(["rebuild", "--prefix=.", ...due], folder, pie.env);
    writeFileSync(record, JSON.stringify([...done, ...due]));
  }
  return waiting.filter((each) => !due.includes(each));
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

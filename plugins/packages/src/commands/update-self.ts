import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type CommandResult, type Pie, PieError } from "@pie/kernel";
import { readJson, readText } from "@pie/kernel/node";
import { hasOwnRegistry, npmOptions } from "../fetch/npm-options.ts";
import { readLockfile } from "../lockfile.ts";
import { parseSource } from "../source.ts";

const WINDOWS = process.platform === "win32";

/** Pulls a clone, or has npm install again from where this pie came. Its own plugins then follow. */
export async function updateSelf(words: string[], from: string | undefined, pie: Pie): Promise<CommandResult> {
  if (words.length > 0) throw new PieError("usage", "--self takes no names.");
  const { distribution, version } = await pie.service("loader");
  const ours = Object.entries(readLockfile(pie.home)).flatMap(([name, { resolved }]) =>
    resolved === "bundled" ? name : [],
  );
  const run = (program: string, ...args: string[]): void => {
    pie.show({
      type: "notice",
      level: "info",
      text: `Running ${[basename(program), ...args].join(" ").replace(/\/\/[^/@\s]*@/g, "//")}`,
    });
    // On Windows npm is a batch file, which only a shell starts.
    const shell = WINDOWS && program === "npm";
    const { status, error } = spawnSync(program, shell ? args.map((arg) => `"${arg}"`) : args, {
      cwd: pie.home,
      env: pie.env,
      stdio: ["ignore", 2, 2],
      shell,
    });
    if (status !== 0)
      throw new PieError(
        "update_failed",
        `${basename(program)} failed${error ? `: ${error.message}` : "; its output is above"}.`,
      );
  };

  if (existsSync(join(distribution, ".git"))) {
    if (from) throw new PieError("usage", `This pie runs from the clone ${distribution}, so --from does not apply.`);
    run("git", "-C", distribution, "pull", "--ff-only");
    run(process.execPath, join(distribution, "scripts", "setup.mjs"));
  } else {
    run("npm", "install", ...placeOf(distribution), from ? specOf(from, pie.cwd) : await originOf(distribution, pie));
  }
  if (ours.length > 0) run(process.execPath, join(distribution, "dist", "pie.cjs"), "update", ...ours);
  const now: string = Object(readJson(join(distribution, "package.json"))).version;
  return {
    data: { from: version, to: now },
    view: { type: "text", text: now === version ? `pie is at ${now}.` : `pie ${version} → ${now}` },
  };
}

/** npm's flags for the place that holds this pie: a global prefix, or a project that depends on it. */
function placeOf(distribution: string): string[] {
  const modules = dirname(dirname(distribution));
  if (basename(modules) !== "node_modules")
    throw new PieError("update_failed", `npm did not install ${distribution}, so pie cannot update it.`);
  const above = dirname(modules);
  if (existsSync(join(above, "package.json"))) return ["--prefix", above];
  return ["--global", "--prefix", WINDOWS ? above : dirname(above)];
}

function specOf(text: string, cwd: string): string {
  const source = parseSource(text, cwd);
  if (source.kind === "npm") throw new PieError("usage", "--from takes a tarball or a git URL.");
  return "url" in source ? source.url : source.path;
}

/** npm forgets where a global package came from, so pie's postinstall script writes that down. */
async function originOf(distribution: string, pie: Pie): Promise<string> {
  const origin =
    readText(join(distribution, "dist", "origin.txt"))
      ?.trim()
      .replace(/^file:/, "") ?? "";
  const hint = "Name a newer one: pie update --self --from TARBALL_OR_GIT_URL";
  if (origin.startsWith("git")) return origin.replace(/#.*/, "");
  if (!origin || origin.includes("/-/")) {
    if (hasOwnRegistry(await npmOptions(pie))) return "@pie/pie@latest";
    throw new PieError(
      "update_failed",
      "pie does not know where it was installed from, and .npmrc names no registry for @pie.",
      { hint },
    );
  }
  if (/^https?:/.test(origin) || existsSync(origin)) return origin;
  throw new PieError("update_failed", `pie was installed from ${origin}, which is gone.`, { hint });
}

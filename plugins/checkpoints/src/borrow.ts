import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Pie } from "@pie/kernel";
import type { Vault } from "./vault.ts";

const BATCH = 1000;

/**
 * Copies content out of a repository's objects; what git cannot give stays missing. git runs in an empty repository of
 * ours with no configuration, so the project's config, attributes and hooks are never read, and nothing is fetched.
 */
export function copyFromGit(vault: Vault, objects: string, ids: string[], { PATH, SystemRoot }: Pie["env"]): void {
  if (ids.length === 0) return;
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const own = join(vault.folder, "git");
  mkdirSync(join(own, "refs"), { recursive: true, mode: 0o700 });
  // Never emptied first, since another pie's git may be reading it.
  writeFileSync(join(own, "HEAD"), "ref: refs/heads/none\n", { flag: existsSync(join(own, "HEAD")) ? "r+" : "w" });
  const env = { PATH, SystemRoot, GIT_DIR: own, GIT_OBJECT_DIRECTORY: objects, GIT_CONFIG_NOSYSTEM: "1" };
  for (let done = 0; done < ids.length; done += BATCH) {
    const input = `${ids.slice(done, done + BATCH).join("\n")}\n`;
    const options = { cwd: own, env, input, maxBuffer: 2 ** 31, timeout: 60_000, windowsHide: true };
    const output: Buffer | null = spawnSync("git", ["cat-file", "--batch"], options).stdout;
    // Each answer is "ID blob SIZE", the bytes and a line break; or "ID missing".
    for (let at = 0, end = 0; output && (end = output.indexOf("\n", at)) >= 0; ) {
      const size = Number(output.toString("latin1", at, end).split(" ")[2] ?? -1);
      if (size >= 0) vault.keep(output.subarray(end + 1, end + 1 + size));
      at = end + size + 2;
    }
  }
}

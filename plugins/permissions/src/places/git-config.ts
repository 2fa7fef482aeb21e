import { dirname, join, resolve } from "node:path";
import type { Repository } from "./git.ts";
import { textIn } from "./paths.ts";
import type { Site } from "./site.ts";

type Setting = { file: string; key: string; value: string };

/** Git's own reading of the user's and the repository's configuration. */
export async function gitConfig(site: Site, { own }: Repository): Promise<Setting[]> {
  const { query } = await import("../query.ts");
  const fields = (await query(site, "git", ["--git-dir", own, "config", "--list", "--show-origin", "-z"])).split("\0");
  return fields.flatMap((origin, i) => {
    const [key = "", value = ""] = fields[i + 1]?.split("\n") ?? [];
    return i % 2 === 0 && key ? [{ file: origin.replace(/^file:/, ""), key, value }] : [];
  });
}

const known = new WeakMap<Site, { text: string; paths: string[] }>();

/** The hooks folder and the included files that the configuration names. Git is started only if it may name any. */
export async function configuredPaths(site: Site, repository: Repository): Promise<string[]> {
  const { env, userHome, top } = site;
  const text = [
    env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
    env.GIT_CONFIG_GLOBAL ?? join(userHome, ".gitconfig"),
    join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "git", "config"),
    join(repository.common, "config"),
    join(repository.own, "config.worktree"),
  ]
    .map(textIn)
    .join("\n");
  if (!/hookspath|\[\s*include/i.test(text)) return [];
  const before = known.get(site);
  if (before?.text === text) return before.paths;
  const paths = (await gitConfig(site, repository)).flatMap(({ file, key, value }) => {
    const path = value.replace(/^~(?=\/)/, () => userHome);
    if (key === "core.hookspath") return [resolve(top, path)];
    return /^include(if\..*)?\.path$/.test(key) ? [resolve(dirname(file), path)] : [];
  });
  known.set(site, { text, paths });
  return paths;
}

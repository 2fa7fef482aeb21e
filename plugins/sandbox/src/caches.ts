import { existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { Surroundings } from "@pie/kernel";
import { statOf } from "./paths.ts";

export type Caches = { folders: string[]; env: Record<string, string> };

/** By variable, each one's place in the general cache. */
const PLACES = {
  // pip, uv, Yarn 1, Deno, Composer, pre-commit and many more follow this one on Linux.
  XDG_CACHE_HOME: "",
  npm_config_cache: "npm",
  PNPM_HOME: "pnpm",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  NUGET_PACKAGES: "nuget",
  CCACHE_DIR: "ccache",
};

/**
 * Package caches that only this project's commands use. What one plants there never runs outside the sandbox, nor in
 * another project's.
 */
export function prepareCaches(pie: Surroundings): Caches {
  const [general, cargo, gradle] = ["cache", "cargo", "gradle"].map((name) => cacheFolder(pie, name));
  if (!general || !cargo || !gradle) return { folders: [], env: {} };
  const { HOME = "/", CARGO_HOME, GRADLE_USER_HOME, XDG_CACHE_HOME, MAVEN_OPTS = "" } = pie.env;
  // These two keep their settings beside their caches.
  lend(CARGO_HOME ?? join(HOME, ".cargo"), cargo, ["config.toml", "config"]);
  lend(GRADLE_USER_HOME ?? join(HOME, ".gradle"), gradle, ["gradle.properties", "init.gradle", "init.d"]);
  lend(XDG_CACHE_HOME ?? join(HOME, ".cache"), general, ["ms-playwright", "Cypress"]);
  const env = {
    ...Object.fromEntries(Object.entries(PLACES).map(([name, place]) => [name, join(general, place)])),
    CARGO_HOME: cargo,
    GRADLE_USER_HOME: gradle,
    MAVEN_OPTS: `${MAVEN_OPTS} -Dmaven.repo.local=${join(general, "maven")}`.trim(),
  };
  return { folders: [general, cargo, gradle], env };
}

/** Commands can write in it but cannot replace it, so its own path holds no link of theirs. */
export function cacheFolder({ home, root }: Surroundings, name: string): string | undefined {
  const path = join(home, "sandbox", `${basename(root).replace(/[^\w.-]/g, "_")}-${digest(root)}`, name);
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return realpathSync.native(path);
  } catch {
    // With a read-only home, commands still run; installs say what they cannot write.
    return undefined;
  }
}

/** Links to what the user has, which stays read-only or hidden as it is. */
function lend(from: string, to: string, names: string[]): void {
  for (const name of names) {
    try {
      if (existsSync(join(from, name)) && !statOf(join(to, name))) symlinkSync(join(from, name), join(to, name));
    } catch {
      // Another pie got there first.
    }
  }
}

/** FNV-1a, since node:crypto is slow to load. */
function digest(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

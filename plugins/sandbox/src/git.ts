import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { statOf } from "./paths.ts";

/** A `commondir` beside a repository's config would make git take config and hooks from another folder. */
export const withRedirects = (readOnly: string[]): string[] =>
  readOnly.flatMap((path) =>
    basename(path) === "config" && isGitFolder(dirname(path)) ? [path, join(dirname(path), "commondir")] : [path],
  );

/** What git takes as no file at all under this name. It would stumble over a folder there. */
export function harmlessContent(path: string): string | undefined {
  if (!isGitFolder(dirname(path))) return undefined;
  if (basename(path) === "commondir") return ".\n";
  return /^config(\.worktree)?$/.test(basename(path)) ? "" : undefined;
}

/** The repository of a worktree, which lies elsewhere. */
export function mainRepository(root: string): string | undefined {
  try {
    const own = resolve(root, readFileSync(join(root, ".git"), "utf8").replace("gitdir:", "").trim());
    return basename(dirname(own)) === "worktrees" && isGitFolder(own) ? dirname(dirname(own)) : undefined;
  } catch {
    return undefined;
  }
}

/** By its name too, since a command can move HEAD aside. */
const isGitFolder = (folder: string): boolean =>
  /\/\.git($|\/)/.test(folder) || statOf(join(folder, "HEAD")) !== undefined;

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { PieError } from "@pie/kernel";
import { isPackageName } from "./lockfile.ts";

export type Source =
  | { kind: "npm"; name: string; range: string }
  | { kind: "git" | "url"; url: string }
  | { kind: "folder" | "tarball"; path: string };

const TARBALL = /\.(tgz|tar\.gz|tar)(\?.*)?$/i;

/** Reads what a user types after `pie install`. A path is taken from `base`. */
export function parseSource(text: string, base: string): Source {
  const [, name, range = "latest"] = /^npm:(@?[^@]*)(?:@(.+))?$/s.exec(text) ?? [];
  if (text.startsWith("npm:")) {
    // A range with a colon or slash would be an alias, a path or a URL in disguise.
    if (isPackageName(name) && !/[:/\\]|^\./.test(range)) return { kind: "npm", name, range };
    throw new PieError("usage", `${text} is not npm:NAME or npm:NAME@VERSION.`);
  }
  if (/^(git[:+])*https?:\/\/[^/]*@/i.test(text)) {
    throw new PieError("usage", "A source's URL cannot hold a login, since the lockfile would keep it.", {
      hint: "Use a git credential helper, ssh, or a token in your .npmrc.",
    });
  }
  if (/^https?:/.test(text) && TARBALL.test(text)) return { kind: "url", url: text };
  if (/^(git[:+@]|(github|gitlab|bitbucket|https?|ssh):)/.test(text)) return { kind: "git", url: gitUrl(text, base) };

  const path = resolve(
    base,
    text.replace(/^~(?=[\\/])/, () => homedir()),
  );
  if (existsSync(path) && statSync(path).isDirectory()) return { kind: "folder", path };
  if (existsSync(path) && TARBALL.test(path)) return { kind: "tarball", path };
  if (existsSync(path))
    throw new PieError("usage", `${path} is not a package.`, { hint: "A single file goes in ~/.pie/extensions." });
  const hint = isPackageName(text.replace(/(?<=.)@[^@]*$/, ""))
    ? `For a package by its name: pie install npm:${text}`
    : undefined;
  throw new PieError("source_not_found", `There is no ${path}.`, { hint });
}

/** From git:host/user/repo@ref, git@host:user/repo and the like, to the one form that npm takes. */
function gitUrl(text: string, base: string): string {
  const url = text.replace(/^git:(?!\/\/)/, "").replace(/([^/]\/[^/@#]+)@([^@#:]+)$/, "$1#$2");
  if (/^(git\+|git:\/\/|github:|gitlab:|bitbucket:)/.test(url)) return url;
  if (/^(https?|ssh|file):/.test(url)) return `git+${url}`;
  if (/^[\w.-]+@[\w.-]+:/.test(url)) return `git+ssh://${url}`;
  return /^\.|^\//.test(url) ? `git+file://${resolve(base, url)}` : `git+https://${url}`;
}

/** How a lockfile in `owner` names the source. A path inside the project stays valid in every clone of it. */
export function sourceText(source: Source, owner: string): string {
  if (source.kind === "npm") return `npm:${source.name}${source.range === "latest" ? "" : `@${source.range}`}`;
  if ("url" in source) return source.url;
  const fromProject = relative(join(owner, ".."), source.path);
  const inside = !isAbsolute(fromProject) && !fromProject.startsWith("..");
  return inside ? `./${relative(owner, source.path).replaceAll(sep, "/")}`.replace(/^\.\/\.\./, "..") : source.path;
}

/** Where a lockfile's source is, whichever lockfile names it; nothing for a registry. */
export const originOf = (text: string, owner: string): string | undefined =>
  text.startsWith("npm:") ? undefined : text.startsWith(".") ? resolve(owner, text) : text;

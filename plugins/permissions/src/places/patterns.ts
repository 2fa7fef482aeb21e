import { join, parse, resolve, sep } from "node:path";
import { fitsSequence, fitsWildcard } from "../rules.ts";
import { entriesOf, fold, isWithin } from "./paths.ts";
import type { Site } from "./site.ts";

/** A real path, and the steps below it that hold wildcards. It covers what it matches and all that lies in that. */
export type PathPattern = { base: string; steps: string[]; effect: "opens" | "closes" };

const SKIPPED = new Set([".git", "node_modules"]);

/**
 * In a pattern that `closes` places, a bare name such as `.env` stands for that name at any depth, as in .gitignore.
 * One that opens them follows no link in the workspace, where a command may have planted it.
 */
export function pathPattern(site: Site, text: string | undefined, effect: PathPattern["effect"]): PathPattern {
  text ??= parse(site.top).root;
  const bare = effect === "closes" && !/[\\/]./.test(text) && !/^(~|\.\.?|\w:|)[\\/]?$/.test(text);
  const expanded = bare ? `**/${text}` : text.replace(/^~(?=$|[\\/])/, () => site.userHome);
  const all = expanded.split(sep === "/" ? "/" : /[\\/]/);
  while (all.length > 1 && (all.at(-1) === "**" || all.at(-1) === "")) all.pop();
  const wild = all.findIndex((step) => step.includes("*"));
  const fixed = wild < 0 ? all : all.slice(0, wild);
  const base = resolve(site.top, fixed.map((step) => step + sep).join(""));
  const literal = effect === "opens" && site.workspace && isWithin(base, site.workspace);
  return { base: literal ? base : realOrGiven(site, base), steps: all.slice(fixed.length).map(fold), effect };
}

/** A path that cannot be followed cannot be opened either. */
export function realOrGiven(site: Site, path: string): string {
  try {
    return site.real(path);
  } catch {
    return resolve(path);
  }
}

export function covers({ base, steps }: PathPattern, path: string): boolean {
  if (!isWithin(path, base)) return false;
  const below = fold(path.slice(base.length)).split(sep).filter(Boolean);
  return fitsSequence([...steps, "**"], below, "**", fitsWildcard);
}

/** The real places that a pattern names now, for the sandbox, which takes no wildcards. */
export function expand(site: Site, pattern: PathPattern): string[] {
  return namesOf(site, pattern).flatMap((path) => {
    const real = realOrGiven(site, path);
    return real === path || pattern.effect === "closes" ? [real] : [];
  });
}

/** `**` is searched only in the workspace. */
function namesOf(site: Site, pattern: PathPattern): string[] {
  const { base, steps } = pattern;
  if (steps.length === 0) return [base];
  const deep = steps.includes("**");
  const walk = (folder: string, depth: number): string[] =>
    entriesOf(folder).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (covers(pattern, path)) return [path];
      const enter = deep ? !SKIPPED.has(entry.name) : fitsWildcard(steps[depth] ?? "", fold(entry.name));
      return enter && entry.isDirectory() ? walk(path, depth + 1) : [];
    });
  if (!deep || (site.workspace && isWithin(base, site.workspace))) return walk(base, 0);
  return site.workspace && isWithin(site.workspace, base) ? walk(site.workspace, 0) : [];
}

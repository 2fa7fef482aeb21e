import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, relative, sep } from "node:path";
import { messageOf } from "@pie/kernel";
import { inPackage } from "@pie/kernel/node";
import type { Place } from "./places.ts";

const MAX_DEPTH = 6;
const MAX_FOLDERS = 5000;
const SKILL_FILE = /^skill\.md$/i;
const PASSED_OVER = /^(\.|node_modules$|(README|LICENSE|CHANGELOG|CONTRIBUTING|AGENTS|CLAUDE)\.md$)/;

/** A Markdown file, and the names of the folders and file that lead to it. */
export type Found = Place & { steps: string[] };

/** Takes what is wrong with a file or folder that was left out. */
export type Complain = (problem: string) => void;

/** Where a link leads. A cloned project or a package could otherwise send any file of the user's to the model. */
export function follow(path: string, within: string | undefined): string {
  const real = realpathSync.native(path);
  try {
    return within ? inPackage(within, relative(within, path)) : real;
  } catch {
    throw new Error(`it links to something outside ${within}`);
  }
}

/** Every template of a place; or every skill, which is a folder's SKILL.md or a Markdown file at the top. */
export function walk(place: Place, kind: "skills" | "templates", complain: Complain): Found[] {
  const found: Found[] = [];
  const seen = new Set<string>();

  function visit(path: string, real: string | undefined, steps: string[], entry?: Dirent): void {
    try {
      const plain = real !== undefined && entry && !entry.isSymbolicLink();
      const target = plain ? real : follow(path, place.within);
      if ((plain ? entry : statSync(target)).isDirectory()) enter(path, target, steps);
      else if (!entry || isWanted(entry.name, steps)) found.push({ ...place, path, steps });
    } catch (error) {
      complain(`${path}: ${messageOf(error)}.`);
    }
  }

  const isWanted = (name: string, steps: string[]): boolean =>
    /\.md$/i.test(name) && (kind === "templates" || steps.length === 2 || SKILL_FILE.test(name));

  function enter(path: string, real: string, steps: string[]): void {
    if (seen.has(real) || seen.size > MAX_FOLDERS || steps.length > MAX_DEPTH + 1) return;
    if (seen.add(real).size > MAX_FOLDERS) throw new Error(`a place may have at most ${MAX_FOLDERS} folders`);
    const entries = readdirSync(real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    // All else in a skill's folder is that skill's own. But a stray SKILL.md must not hide all of a user's skills.
    const isCollection = steps.length === 1 && (place.source === "user" || place.source === "project");
    const skill = kind === "skills" && !isCollection && entries.find(({ name }) => SKILL_FILE.test(name));
    for (const entry of skill ? [skill] : entries) {
      const { name } = entry;
      if (!PASSED_OVER.test(name)) visit(path + sep + name, real + sep + name, [...steps, name], entry);
    }
  }

  visit(place.path, undefined, [basename(place.path)]);
  return found;
}

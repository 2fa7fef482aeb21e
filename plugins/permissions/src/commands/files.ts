import { existsSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { isWithin } from "../places/paths.ts";
import { expand, pathPattern, realOrGiven } from "../places/patterns.ts";
import type { Access } from "../places/places.ts";
import type { Site } from "../places/site.ts";
import { changedBy } from "./risks.ts";
import type { Part, Script, Word } from "./script.ts";
import { operandsOf, programOf } from "./words.ts";

export type FileUse = { access: Access; path: string; redirected: boolean };

const MAX_FOLDERS = 8;

/** Joined by hand, because `join` would drop "link/.." without following the link. */
export function locate(site: Site, folder: string, { value = "", fromHome }: Word): string {
  if (fromHome) return site.userHome + value.slice(1);
  return isAbsolute(value) ? value : folder + sep + value;
}

/** Whether these paths, each taken from the one before, lead to a folder. */
export function isFolder(site: Site, folder: string, steps: Word[]): boolean {
  const path = steps.reduce((from, word) => locate(site, from, word), folder);
  return steps.every(({ value }) => value) && existsSync(path) && statSync(path).isDirectory();
}

/** Where a part leaves the shell, if it is a `cd`: null if that is known only when it runs. */
export function destinationOf(site: Site, folder: string, { words }: Part): string | null | undefined {
  if (!/^(cd|pushd)$/.test(programOf(words))) return undefined;
  const [target] = operandsOf(words.slice(1));
  if (!target) return site.userHome;
  return target.value === undefined || target.glob || target.value === "-"
    ? null
    : resolve(locate(site, folder, target));
}

/**
 * Whether a script's first part is a plain `cd` to a folder of the workspace. A repository on the way does not count: a
 * command could have made it, and git would obey its hooks and config.
 */
export function staysInWorkspace(site: Site, part: Part): boolean {
  const [{ workspace }, { words, assignments }] = [site, part];
  const plain = words[0]?.value === "cd" && words.length === 2 && assignments.length === 0;
  const destination = plain && destinationOf(site, site.cwd, part);
  if (!workspace || !destination || !existsSync(destination)) return false;
  for (let folder = realOrGiven(site, destination); folder !== workspace; folder = dirname(folder)) {
    if (!isWithin(folder, workspace) || [".git", "HEAD"].some((name) => existsSync(join(folder, name)))) return false;
  }
  return true;
}

/**
 * The files that a script names, by real path: in its redirects, and with `operands` in its arguments too. A `cd` may
 * fail or be undone, so a relative name is taken from every folder that the script may be in.
 */
export function filesOf(script: Script, site: Site, operands: boolean): { uses: FileUse[]; doubts: string[] } {
  const [uses, doubts, folders] = [[] as FileUse[], [] as string[], new Set([site.cwd])];
  let lost = false;
  for (const part of script.parts) {
    for (const next of [...folders].map((folder) => destinationOf(site, folder, part))) {
      if (next === null || (next && folders.size >= MAX_FOLDERS)) lost = true;
      else if (next) folders.add(next);
    }
  }
  const add = (access: Access, word: Word, redirected: boolean): void => {
    const unknown = word.value === undefined || (lost && !word.fromHome && !isAbsolute(word.value));
    if (unknown && access === "write") doubts.push(`the file ${word.text} is known only when it runs`);
    if (!word.value || word.value === "/dev/null") return;
    for (const named of new Set([...folders].map((folder) => locate(site, folder, word)))) {
      for (const path of word.glob ? [named, ...matches(site, named)] : [named]) {
        if (access === "write" || existsSync(path)) uses.push({ access, path: realOrGiven(site, path), redirected });
      }
    }
  };
  for (const { access, target } of script.redirects) add(access, target, true);
  for (const { words } of operands ? script.parts : []) {
    if (/^(echo|printf)$/.test(programOf(words))) continue;
    for (const word of words.slice(1))
      add("read", { ...word, value: word.value?.replace(/^(--[\w-]+=|@)/, "") }, false);
    for (const word of changedBy(words)) add("write", word, false);
  }
  return { uses, doubts };
}

function matches(site: Site, glob: string): string[] {
  const found = expand(site, pathPattern(site, glob.replace(/\?|\[[^\]/]*\]|\*+/g, "*"), "closes"));
  return found.filter((path) => basename(glob).startsWith(".") || !basename(path).startsWith("."));
}

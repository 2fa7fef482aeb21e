import { dirname, relative, sep } from "node:path";
import type { View } from "@pie/kernel";
import { structuredPatch } from "diff";
import { isWithin } from "./disk.ts";
import type { Action } from "./entries.ts";
import { type Move, OBSTACLES, type Obstacle } from "./plan.ts";
import type { FileChange } from "./service.ts";
import type { Vault } from "./vault.ts";
import { idOf, isFolder, isUnkept, modeOf, type State } from "./version.ts";

const MAX_LISTED = 200;
const MAX_TOLD = 40;
const MAX_DIFF_MS = 1000;
const VERBS = { added: "restore", changed: "revert", deleted: "delete" };

export interface FileReport extends FileChange {
  merged?: true;
  obstacle?: Obstacle;
  reason?: string;
  patch?: string;
}

/** A folder is listed only if nothing in it is. */
export function listed<T extends Move>(moves: T[]): T[] {
  const parents = new Set(moves.map(({ path }) => dirname(path)));
  const onlyFolder = ({ before, after }: Move): boolean =>
    [before, after].every((state) => state === null || isFolder(state));
  return moves.filter((move) => !(onlyFolder(move) && parents.has(move.path)));
}

export function reportOf(root: string, { path, before, after, byTool, merged, obstacle, error }: Move): FileReport {
  const name = isWithin(root, path) ? relative(root, path).replaceAll(sep, "/") || "." : path;
  return {
    path: name.toWellFormed() + (isFolder(after ?? before) ? "/" : ""),
    change: before === null ? "added" : after === null ? "deleted" : "changed",
    byTool: byTool ?? false,
    ...(obstacle ? { obstacle, reason: error ?? OBSTACLES[obstacle] } : merged && { merged }),
  };
}

/** Unified hunks, with remarks on lines that start with a backslash. */
export function patchOf(vault: Vault, { before, after }: Move): string {
  const contentOf = (state: State): Buffer | undefined =>
    state === null || isFolder(state) ? Buffer.alloc(0) : isUnkept(state) ? undefined : vault.content(idOf(state));
  const [old, now] = [contentOf(before), contentOf(after)];
  const [from, to] = [before, after].map((state) => state && modeOf(state).toString(8));
  const mode = from && to && from !== to ? `\\ Mode ${from} becomes ${to}\n` : "";
  if (!old || !now) return `${mode}\\ No copy was kept\n`;
  if (old.equals(now)) return mode || `\\ Empty, and ${before === null ? "added" : "deleted"}\n`;
  if (old.includes(0) || now.includes(0)) return `${mode}\\ Binary: ${old.length} bytes become ${now.length}\n`;
  const hunks = structuredPatch("", "", old.toString(), now.toString(), "", "", {
    context: 3,
    timeout: MAX_DIFF_MS,
  })?.hunks;
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  const texts = hunks?.map(
    (hunk) =>
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@\n${hunk.lines.join("\n")}\n`,
  );
  return mode + (texts?.join("") ?? "\\ The diff is too large to show\n");
}

/** One line for each file, what cannot be restored first, and a legend. */
export function listing(title: string, files: FileReport[], gaps: string[]): View {
  const line = ({ path, change, byTool, merged, reason }: FileReport): string => {
    const remark = reason ?? (merged && "later changes are kept");
    return `  ${(reason ? "leave" : VERBS[change]).padEnd(7)} ${oneLine(path)}${byTool ? "" : " *"}${remark ? ` (${remark})` : ""}`;
  };
  const ordered = files.toSorted((a, b) => Number(!a.obstacle) - Number(!b.obstacle));
  const lines = [title, ...ordered.slice(0, MAX_LISTED).map(line)];
  if (files.length > MAX_LISTED) lines.push(`  and ${files.length - MAX_LISTED} more, which --json lists`);
  if (files.some(({ byTool }) => !byTool))
    lines.push("* No file tool touched it: a command changed it, or you did during the run.");
  lines.push(
    ...gapLines(gaps),
    "Not covered: what commands did to ignored or very large files, to .git, or outside the workspace.",
  );
  return { type: "text", text: lines.filter(Boolean).join("\n") };
}

export const gapLines = (gaps: string[]): string[] =>
  [...new Set(gaps)].map((gap) => `Some changes were not recorded: ${gap}.`);

export function noteFor(action: Action, files: FileReport[]): string {
  const done = files.filter(({ obstacle }) => !obstacle);
  if (done.length === 0) return "";
  const named = done
    .slice(0, MAX_TOLD)
    .map(({ path, change }) => `${oneLine(path)} (${change === "added" ? "restored" : change})`);
  if (done.length > MAX_TOLD) named.push(`and ${done.length - MAX_TOLD} more`);
  const what = {
    undo: "undid earlier changes",
    redo: "redid changes that were undone",
    rewind: "put the files back as they were at this point",
  };
  return `The user ${what[action]}: ${named.join(", ")}. Read these files again before you rely on them.`;
}

const oneLine = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);

import type { View } from "@pie/kernel";
import { countBreaks, lineCounter } from "./lines.ts";
import type { Change } from "./match.ts";

const CONTEXT_LINES = 3;
const MAX_MS = 200;
const MAX_COMPARED_CHARS = 2e6;
const MAX_PATCH_CHARS = 100_000;
/** In a unified diff, a line that starts with a backslash is a remark. */
const CUT_SHORT = "\\ The diff is too large to show in full\n";

type Replacement = Omit<Change, "edit">;
/** Whole lines of the old text, from `start` up to `end`, with the changes that fall in them. */
type Region = { start: number; end: number; changes: Replacement[] };

/** Compares only the lines around the changes, so the cost follows their size and not the file's. */
export async function diffView(path: string, text: string, changes: Replacement[]): Promise<View> {
  const { structuredPatch } = await import("diff");
  const deadline = Date.now() + MAX_MS;
  const lineAt = lineCounter(text);
  let [patch, added] = ["", 0];
  for (const region of regionsOf(text, changes)) {
    const [before, after] = [text.slice(region.start, region.end), changed(text, region)];
    const options = { context: CONTEXT_LINES, timeout: Math.max(1, deadline - Date.now()) };
    const tooLarge = before.length + after.length > MAX_COMPARED_CHARS;
    const hunks = tooLarge ? undefined : structuredPatch("", "", before, after, "", "", options)?.hunks;
    const above = lineAt(region.start) - 1;
    for (const { oldStart, oldLines, newStart, newLines, lines } of hunks ?? []) {
      patch += `@@ -${range(above + oldStart, oldLines)} +${range(above + added + newStart, newLines)} @@\n`;
      patch += `${lines.join("\n")}\n`;
    }
    if (!hunks || patch.length > MAX_PATCH_CHARS)
      return { type: "diff", path, patch: patch.slice(0, patch.lastIndexOf("\n", MAX_PATCH_CHARS) + 1) + CUT_SHORT };
    added += countBreaks(after) - countBreaks(before);
  }
  return { type: "diff", path, patch };
}

/** An empty range is numbered by the line before it. */
const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;

function regionsOf(text: string, changes: Replacement[]): Region[] {
  const regions: Region[] = [];
  for (const change of changes) {
    const last = regions.at(-1);
    // Within a region there is no need to look back, which on one huge line would be slow.
    const start = last && change.start < last.end ? last.start : contextStart(text, change.start);
    const end = last?.end === text.length ? last.end : contextEnd(text, change.end);
    if (last && start < last.end) {
      last.end = end;
      last.changes.push(change);
    } else regions.push({ start, end, changes: [change] });
  }
  return regions;
}

function contextStart(text: string, index: number): number {
  let at = index;
  for (let line = 0; line <= CONTEXT_LINES; line++) at = at > 0 ? text.lastIndexOf("\n", at - 1) : -1;
  return at + 1;
}

function contextEnd(text: string, index: number): number {
  let at = index;
  for (let line = 0; line <= CONTEXT_LINES; line++) at = text.indexOf("\n", at) + 1 || text.length;
  return at;
}

function changed(text: string, { start, end, changes }: Region): string {
  let [result, done] = ["", start];
  for (const change of changes) {
    result += text.slice(done, change.start) + change.newText;
    done = change.end;
  }
  return result + text.slice(done, end);
}

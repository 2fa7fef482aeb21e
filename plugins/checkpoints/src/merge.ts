import { diffArrays } from "diff";

const MAX_MS = 2000;

/** The lines of the base from `start` up to `end` become `text`. */
type Hunk = { start: number; end: number; text: string };

// Latin-1 keeps every byte, whatever the encoding.
const linesOf = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Both sides' changes to the base. Gives nothing if they overlap or touch, or the content is not text. */
export function merge(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  const lines = linesOf(base);
  const [left, right] = [hunksOf(lines, linesOf(ours)), hunksOf(lines, linesOf(theirs))];
  if (!left || !right) return undefined;
  let merged = "";
  let last: Hunk | undefined;
  for (const hunk of [...left, ...right].sort((a, b) => a.start - b.start)) {
    if (last?.start === hunk.start && last.end === hunk.end && last.text === hunk.text) continue;
    if (last && hunk.start <= last.end) return undefined;
    merged += lines.slice(last?.end, hunk.start).join("") + hunk.text;
    last = hunk;
  }
  return Buffer.from(merged + lines.slice(last?.end).join(""), "latin1");
}

function hunksOf(base: string[], changed: string[]): Hunk[] | undefined {
  const parts = diffArrays(base, changed, { timeout: MAX_MS });
  const hunks: Hunk[] = [];
  let line = 0;
  for (const { added, removed, value } of parts ?? []) {
    const open = hunks.at(-1);
    const hunk = open?.end === line ? open : { start: line, end: line, text: "" };
    if (!added) line += value.length;
    if (!added && !removed) continue;
    if (hunk !== open) hunks.push(hunk);
    if (added) hunk.text += value.join("");
    hunk.end = line;
  }
  return parts && hunks;
}

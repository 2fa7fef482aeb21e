import { PieError } from "@pie/kernel";
import { lineCounter, toLf } from "./lines.ts";
import { nearest } from "./nearest.ts";
import { occurrences } from "./occurrences.ts";

export type Edit = { oldText: string; newText: string };
/** Replaces `start` up to `end` of a text. `edit` is the index of the edit that asked for it. */
export type Change = { edit: number; start: number; end: number; newText: string };

const MAX_OLD_CHARS = 1e6;
const MAX_COUNTED = 100;
const MAX_LISTED = 10;

export const refusal = (code: string, edit: number, reason: string): PieError =>
  new PieError(code, `Nothing was changed. edits[${edit}]: ${reason}`);

/** The one place of each edit in a text with LF endings, from first to last. */
export function matchEdits(text: string, given: readonly Edit[]): Change[] {
  if (given.length === 0) throw new PieError("invalid", "Give at least one edit.");
  const edits = given.map(normalised);
  const oldTexts = edits.map(({ oldText }) => oldText);
  if (oldTexts.join("").length > MAX_OLD_CHARS)
    throw new PieError("too_large", `The oldTexts are over the limit of ${MAX_OLD_CHARS} characters. Split the call.`);

  const found = occurrences(text, oldTexts, MAX_COUNTED);
  // The most repeated comes first, because it may have ended the search before the others were found.
  const commonest = found.reduce((most, starts) => (starts.length > most.length ? starts : most));
  if (commonest.length > 1)
    throw refusal("ambiguous_match", found.indexOf(commonest), describeRepeats(text, commonest));

  const changes = edits.map(({ oldText, newText }, edit): Change => {
    const start = found[edit]?.[0];
    if (start === undefined) throw refusal("no_match", edit, `oldText is not in the file. ${nearest(text, oldText)}`);
    return { edit, start, end: start + oldText.length, newText };
  });
  changes.sort((a, b) => a.start - b.start);
  for (const [index, { edit, start }] of changes.entries()) {
    const before = changes[index - 1];
    if (before && start < before.end)
      throw refusal("overlapping_edits", edit, `it overlaps edits[${before.edit}]. Merge the two.`);
  }
  return changes;
}

function normalised(given: Edit, edit: number): Edit {
  // Half of a surrogate pair must not match half of a character.
  const [oldText, newText] = [toLf(given.oldText.toWellFormed()), toLf(given.newText.toWellFormed())];
  if (oldText === "")
    throw refusal("empty_match", edit, "oldText is empty. To insert, repeat nearby text; to fill a file, use write.");
  if (oldText === newText) throw refusal("no_change", edit, "oldText and newText are the same, line endings aside.");
  return { oldText, newText };
}

function describeRepeats(text: string, starts: number[]): string {
  const lines = [...new Set(starts.map(lineCounter(text)))];
  const times = starts.length < MAX_COUNTED ? starts.length : `at least ${MAX_COUNTED}`;
  const list = lines.slice(0, MAX_LISTED).join(", ") + (lines.length > MAX_LISTED ? " and more" : "");
  return `oldText occurs ${times} times, on ${lines.length > 1 ? "lines" : "line"} ${list}. Add context to make it unique.`;
}

import { decode, encode, encodingOf, isGarbled, offsetAfter } from "./encoding.ts";
import { aroundUnreadable } from "./garbled.ts";
import { countBreaks, endingsOf, lineCounter, toLf, withEndings } from "./lines.ts";
import { type Change, type Edit, matchEdits } from "./match.ts";

export interface Spliced {
  bytes: Buffer;
  /** The original, with LF endings and no byte order mark. */
  text: string;
  /** What was done to that text, from first to last. */
  changes: Change[];
}

/** Applies all of the edits to a file's bytes, or throws. No byte outside a match changes. */
export function splice(file: Buffer, edits: readonly Edit[]): Spliced {
  const encoding = encodingOf(file);
  const body = file.subarray(encoding.bom.length);
  const decoded = decode(body, encoding);
  const text = toLf(decoded);
  const endings = text.length < decoded.length ? endingsOf(decoded) : [];
  const matches = matchEdits(text, edits);
  const changes = isGarbled(body, encoding) ? matches.map((match) => aroundUnreadable(text, match)) : matches;

  const lineAt = lineCounter(text);
  const pieces = [encoding.bom];
  let done = { index: 0, offset: 0 };
  for (const { start, end, newText } of changes) {
    const oldText = text.slice(start, end);
    const offset = offsetAfter(text.slice(done.index, start), body, done.offset, encoding);
    // A last line that has no ending borrows that of the line before.
    const first = Math.min(lineAt(start), endings.length) - 1;
    const local = endings.slice(first, first + countBreaks(oldText.slice(0, -1)) + 1);
    pieces.push(body.subarray(done.offset, offset), encode(withEndings(newText, oldText, local), encoding));
    done = { index: end, offset: offsetAfter(oldText, body, offset, encoding) };
  }
  return { bytes: Buffer.concat([...pieces, body.subarray(done.offset)]), text, changes };
}

import { UNREADABLE } from "./encoding.ts";
import { type Change, refusal } from "./match.ts";

/** In GBK, Big5 and Shift JIS, the second byte of a character can look like any of these ASCII ones. */
const MAYBE_ONE_CHARACTER = /^[\u0080-\uffff][0-9@-\uffff]$/;
/** How near an unreadable byte must be to cast doubt on a place. */
const NEAR = 32;

/**
 * Fits a change to a file in an unknown encoding: unreadable bytes that it only repeats are left out of it, and it is
 * refused if it would write a stand-in for them or could cut a character in two.
 */
export function aroundUnreadable(text: string, match: Change): Change {
  const change = match.newText.includes(UNREADABLE) ? withoutContext(text, match) : match;
  if (change.newText.includes(UNREADABLE)) {
    const reason = `${UNREADABLE} stands for bytes in an unknown encoding, and cannot be written back.`;
    throw refusal("unreadable_bytes", change.edit, `${reason} Edit the text on each side of it separately.`);
  }
  if (mayCutCharacter(text, change.start) || mayCutCharacter(text, change.end)) {
    const reason = "it starts or ends beside bytes in an unknown encoding, and could cut a character in two.";
    throw refusal("unreadable_bytes", change.edit, `${reason} Start and end at a space, or use a shell command.`);
  }
  return change;
}

/** Drops what the old and new text share at their start and at their end. */
function withoutContext(text: string, { edit, start, end, newText }: Change): Change {
  const shorter = Math.min(end - start, newText.length);
  let head = 0;
  while (head < shorter && text[start + head] === newText[head]) head++;
  while (head > 0 && mayBeOneCharacter(text, start + head)) head--;
  let tail = 0;
  while (head + tail < shorter && text[end - tail - 1] === newText.at(-tail - 1)) tail++;
  while (tail > 0 && mayBeOneCharacter(text, end - tail)) tail--;
  return { edit, start: start + head, end: end - tail, newText: newText.slice(head, newText.length - tail) };
}

const mayBeOneCharacter = (text: string, at: number): boolean =>
  MAYBE_ONE_CHARACTER.test(text.charAt(at - 1) + text.charAt(at));

function mayCutCharacter(text: string, at: number): boolean {
  const before = text
    .slice(Math.max(0, at - NEAR), at)
    .split("\n")
    .at(-1);
  const after = text.slice(at, at + NEAR).split("\n")[0];
  return mayBeOneCharacter(text, at) && `${before}${after}`.includes(UNREADABLE);
}

import { type Message, textOf } from "@pie/kernel";
import { cutText, fairShare, sum } from "./cut.ts";
import { isSummary, isTyped } from "./split.ts";

/** A summary has no use for more of one call or result, however large the window. */
const MAX_STEP_CHARS = 8000;
const LEAST_CHARS = 240;

type Piece = { tag: string; text: string; rank: number };

/**
 * The messages as one text of about `chars` at most. An earlier summary gets its room first, then the user's words,
 * then the rest. Within each, the longest are cut; if there are still too many, the oldest go.
 */
export function transcript(messages: readonly Message[], chars: number): string {
  const pieces = messages.flatMap(piecesOf);
  const shown = new Map<Piece, string>();
  let left = chars;
  for (const rank of [0, 1, 2]) {
    const later = sum(pieces.filter((piece) => piece.rank > rank).map(lengthOf));
    const budget = Math.max(left / 2, left - later);
    const all = pieces.filter((piece) => piece.rank === rank);
    let least = 0;
    const from = all.findLastIndex((piece) => (least += Math.min(lengthOf(piece), LEAST_CHARS)) > budget) + 1;
    const chosen = all.slice(from);
    const share = fairShare(chosen.map(lengthOf), budget);
    for (const piece of chosen) {
      const text = `<${piece.tag}>${cutText(piece.text, share - frameOf(piece))}</${piece.tag}>`;
      shown.set(piece, text);
      left -= text.length + 1;
    }
  }
  const gap = shown.size < pieces.length ? [`[${pieces.length - shown.size} older items are left out.]`] : [];
  return [...gap, ...pieces.flatMap((piece) => shown.get(piece) ?? [])].join("\n");
}

const frameOf = ({ tag }: Piece): number => 2 * tag.length + 6;
const lengthOf = (piece: Piece): number => piece.text.length + frameOf(piece);

function piecesOf(message: Message): Piece[] {
  const images = message.content.filter((part) => part.type === "image").map(() => "\n[image]");
  const text = textOf(message) + images.join("");
  if (isSummary(message)) return [{ tag: "earlier-summary", text, rank: 0 }];
  if (isTyped(message)) return [{ tag: "user", text, rank: 1 }];
  if (message.role !== "assistant") return [step(message.role !== "tool" ? "note" : tagOf(message), text)];
  const calls = message.content.flatMap((part) =>
    part.type === "toolCall" ? step("call", `${part.name} ${JSON.stringify(part.args)}`) : [],
  );
  return text ? [{ tag: "agent", text: inert(text), rank: 2 }, ...calls] : calls;
}

const tagOf = ({ isError }: { isError?: boolean }): string => (isError ? "error" : "result");
const step = (tag: string, text: string): Piece => ({ tag, text: inert(cutText(text, MAX_STEP_CHARS)), rank: 2 });

/** A file or a page must not be able to end its tag and pass for the user. */
const inert = (text: string): string =>
  text.replace(/<(?=\/?(?:user|agent|call|result|error|note|earlier-summary|transcript)>)/gi, "&lt;");

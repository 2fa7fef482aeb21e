import { type Entries, type Entry, isObject } from "@pie/kernel";
import { blocksOf, entryIn } from "./format.ts";
import { isSaid } from "./transcript.ts";

export interface Match {
  entry: Entry;
  text: string;
  /** Where in the text the first word is. */
  at: number;
}

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Finds the entries that hold all of some words, in any letter case. */
export class Matcher {
  readonly #words: RegExp[];
  /** The same as they may be stored, to try on raw bytes, so that only likely lines are decoded. */
  readonly #stored: RegExp[];

  constructor(words: string[]) {
    this.#words = words.map((word) => new RegExp(literal(word), "iu"));
    const longestFirst = words.toSorted((a, b) => b.length - a.length);
    this.#stored = longestFirst.map(
      (word, i) => new RegExp(Array.from(word, spellings).join(""), i === 0 ? "gi" : "i"),
    );
  }

  *in(path: string): Generator<Match> {
    const [lead, ...others] = this.#stored;
    for (const block of blocksOf(path)) {
      const bytes = block.toString("latin1");
      for (let end = 0; lead && end < bytes.length; ) {
        lead.lastIndex = end;
        const hit = lead.exec(bytes);
        if (!hit) break;
        const start = bytes.lastIndexOf("\n", hit.index) + 1;
        end = bytes.indexOf("\n", hit.index) + 1 || bytes.length;
        if (!others.every((word) => word.test(bytes.slice(start, end)))) continue;
        const entry = entryIn(block.toString("utf8", start, end));
        const text = entry ? textIn(entry) : "";
        const places = this.#words.map((word) => text.search(word));
        if (entry && !places.includes(-1)) yield { entry, text, at: places[0] ?? 0 };
      }
    }
  }
}

/** The ways that JSON may hold a character, as a pattern over its bytes. */
function spellings(char: string): string {
  if (/[\w ]/.test(char)) return char;
  const cases = new Set([char, char.toLowerCase(), char.toUpperCase(), ...(/[σς]/iu.test(char) ? ["σ", "ς"] : [])]);
  const ways = [...cases].flatMap((one) => [
    Buffer.from(JSON.stringify(one).slice(1, -1)).toString("latin1"),
    one.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  ]);
  return `(?:${ways.map(literal).join("|")})`;
}

function textIn(entry: Entry): string {
  if (entry.kind === "name") return (entry.data as Entries["name"]).name;
  if (entry.kind === "label") return (entry.data as Entries["label"]).label;
  if (!isSaid(entry)) return "";
  const texts = entry.data.content.map((part) => {
    if (part.type === "toolCall") return [part.name, ...stringsIn(part.args)].join(" ");
    return part.type === "image" ? "" : part.text;
  });
  return texts.join("\n");
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(stringsIn) : [];
}

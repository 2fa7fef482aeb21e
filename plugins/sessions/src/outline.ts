import { type Entries, type Entry, type Log, PieError } from "@pie/kernel";
import { labelled, notesOf } from "./notes.ts";
import { gistOf, isPrompt, isSaid, speakerOf } from "./transcript.ts";

/** A message or a reset, in the order of reading: each side branch comes where it left the line that it is beside. */
export interface Step {
  entry: Entry;
  /** 0 on the present branch, and one more for each side branch that it is in. */
  depth: number;
  /** It is the first of a side branch. */
  opens: boolean;
  /** A branch ends or parts here, or a person speaks next. */
  pause: boolean;
  label?: string;
}

export function outlineOf(log: Log): Step[] {
  const shownAs = new Map([[0, 0]]);
  const children = new Map<number, Entry[]>([[0, []]]);
  for (const entry of log.entries) {
    const above = shownAs.get(entry.parent) ?? 0;
    const shown = isSaid(entry) || entry.kind === "reset";
    shownAs.set(entry.id, shown ? entry.id : above);
    if (shown) children.set(entry.id, []).get(above)?.push(entry);
  }
  const present = new Set(log.branch);
  const { labels } = notesOf(log);
  const steps: Step[] = [];
  // A stack of our own, since a conversation may be deeper than the call stack.
  const waiting: Pick<Step, "entry" | "depth" | "opens">[] = [];
  const descend = (id: number, depth: number): boolean => {
    const below = children.get(id) ?? [];
    const straight = depth === 0 ? below.find((entry) => present.has(entry)) : below.at(-1);
    if (straight) waiting.push({ entry: straight, depth, opens: false });
    for (const entry of below.toReversed())
      if (entry !== straight) waiting.push({ entry, depth: depth + 1, opens: true });
    return !straight || below.length > 1 || isPrompt(straight);
  };
  descend(0, 0);
  for (let next = waiting.pop(); next; next = waiting.pop())
    steps.push({ ...next, pause: descend(next.entry.id, next.depth), label: labels.get(next.entry.id) });
  return steps;
}

/** The steps worth going back to, without the tool calls between them. */
export const landmarksOf = (steps: Step[]): Step[] =>
  steps.filter(({ entry, opens, pause, label }) => opens || pause || label || isPrompt(entry) || !isSaid(entry));

export function captionOf(entry: Entry, chars: number): { speaker: string; text: string } {
  if (isSaid(entry)) return { speaker: speakerOf(entry.data), text: gistOf(entry.data, chars) };
  const content = [{ type: "text" as const, text: String((entry.data as Entries["reset"]).reason) }];
  return { speaker: "reset", text: gistOf({ role: "user", content }, chars) };
}

export function lineOf({ entry, depth, opens, label }: Step): string {
  const { speaker, text } = captionOf(entry, 70);
  const rails = "│ ".repeat(Math.min(depth - Number(opens), 20)) + (opens ? "├ " : "");
  return `${rails}${entry.id} ${speaker}: ${text}${label ? ` [${label}]` : ""}`;
}

/** An entry by its id or label. */
export function entryNamed(log: Log, given: string): Entry {
  const entry = /^\d+$/.test(given) ? log.get(Number(given)) : labelled(log, given);
  if (entry) return entry;
  const hint = `pie sessions tree ${log.id} shows its entries.`;
  throw new PieError("entry_not_found", `The conversation has no entry or label "${given}".`, { hint });
}

/**
 * Where the conversation goes on from when an entry is chosen. For a prompt that is just before it, so that it can be
 * put another way. Anything else is kept, with the results of its calls and what plugins logged about it.
 */
export function placeOf(log: Log, chosen: Entry): number {
  if (isPrompt(chosen)) return chosen.parent;
  let place = chosen.id;
  for (const entry of log.entries) {
    if (entry.parent !== place) continue;
    const belongs =
      entry.kind === "message" ? isSaid(entry) && entry.data.role === "tool" : !/^(reset|move)$/.test(entry.kind);
    if (!belongs) break;
    place = entry.id;
  }
  return place;
}

import { type Entries, type Entry, type Log, PieError } from "@pie/kernel";
import type {} from "./service.ts";

const MAX_CHARS = 100;

export interface Notes {
  name?: string;
  /** By the id of their entry. */
  labels: Map<number, string>;
}

/** Names and labels belong to the whole tree, so they are read from every branch. */
export function notesOf(log: Log): Notes {
  const notes: Notes = { labels: new Map() };
  for (const { kind, data } of log.entries) {
    if (kind === "name") notes.name = (data as Entries["name"]).name || undefined;
    if (kind !== "label") continue;
    const { entry, label } = data as Entries["label"];
    if (label) notes.labels.set(entry, label);
    else notes.labels.delete(entry);
  }
  return notes;
}

export const sameNote = (a: string | undefined, b: string): boolean => a !== undefined && fold(a) === fold(b);
const fold = (text: string): string => text.normalize().toLowerCase();

export function labelled(log: Log, label: string): Entry | undefined {
  const [id = 0] = [...notesOf(log).labels].find(([, known]) => sameNote(known, label)) ?? [];
  return log.get(id);
}

export function checkNote(what: "name" | "label", given: string): string {
  const text = given.trim().toWellFormed();
  if (text.length > MAX_CHARS || /[\p{Cc}\p{Zl}\p{Zp}]/u.test(text))
    throw new PieError("usage", `A ${what} is one line of at most ${MAX_CHARS} characters.`);
  if (what === "label" && /^\d+$/.test(text))
    throw new PieError("usage", "A label cannot be a number, since entries go by numbers.");
  return text;
}

import { PieError } from "@pie/kernel";
import type { Given, Result } from "./operation.ts";

export type Row = Record<string, unknown>;
type Paged = Given<"list" | "read" | "search">;

/** The fields that rows are to have: those asked for, else all with --full, else the usual ones. */
export function fieldsFor({ flags }: Paged, usual: string[], more: string[]): string[] {
  const all = [...usual, ...more];
  if (flags.fields === undefined) return flags.full ? all : usual;
  const asked = flags.fields.split(",").map((field) => field.trim());
  return asked.map((field) => {
    const known = all.find((one) => one.toLowerCase() === field.toLowerCase());
    if (known) return known;
    throw new PieError("usage", `There is no field "${field}".`, { hint: `The fields are ${all.join(", ")}.` });
  });
}

/** What is said of a row stays, whichever of its fields are chosen. */
export function pick(row: Row, fields: string[]): Row {
  const remarks = ["problem", ...(fields.includes("text") ? ["truncated", "fullLength"] : [])];
  return Object.fromEntries([...fields, ...remarks].map((field) => [field, row[field]]));
}

export const badCursor = (): PieError =>
  new PieError("usage", "That is not a cursor of this command.", { hint: "Give the nextCursor of the page before." });

/** A page's result. `view` is used unless fields were asked for. */
export function pageOf(
  { flags, words, again }: Paged,
  page: { rows: Row[]; fields: string[]; total?: number; nextCursor?: string; help?: string[] },
  view: Result["view"],
): Result {
  const { rows, fields, total, nextCursor, help = [] } = page;
  const cell = (value: unknown): string =>
    typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
  const cells = (): string[][] => rows.map((row) => fields.map((field) => cell(row[field]).replace(/\s+/g, " ")));
  return {
    data: rows.map((row) => pick(row, fields)),
    meta: { count: rows.length, total, nextCursor },
    view:
      flags.fields || (flags.full && view.type === "table") ? { type: "table", columns: fields, rows: cells() } : view,
    help: nextCursor ? [`More: ${again(words, { ...flags, cursor: nextCursor })}`, ...help] : help,
  };
}

/** Pages what is in the order of its entries' ids. */
export function afterEntry({ flags: { cursor = "0" } }: Paged): number {
  if (!/^\d+$/.test(cursor)) throw badCursor();
  return Number(cursor);
}

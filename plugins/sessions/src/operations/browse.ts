import { basename, dirname } from "node:path";
import { messageOf, type Pie, PieError } from "@pie/kernel";
import { type Digest, digestFile, titleOf } from "../digest.ts";
import { find } from "../find.ts";
import { allFolders, folderFor, markOf, newestFirst, Stored, storedIn } from "../folder.ts";
import { type Match, Matcher } from "../matches.ts";
import { isoTime, isSaid, localTime, oneLine } from "../transcript.ts";
import { type Given, type Result, said } from "./operation.ts";
import { afterEntry, badCursor, fieldsFor, pageOf } from "./paging.ts";

const PAGE = 20;
const MORE_FIELDS = ["prompt", "cwd", "createdAt", "forkOf", "model", "tokens", "cost", "bytes", "path"];

type Listed = Digest & { id: string; path: string; updatedAt: string | null };

const rowOf = async (pie: Pie, { id, path, time }: Stored): Promise<Listed> => ({
  id,
  path,
  updatedAt: isoTime(time),
  ...(await digestFile(pie, path)),
});

/** A cursor is a place in the order, so conversations that come or go between pages shift nothing. */
const cursorAt = (stored: Stored): string => `${stored.time}@${stored.file}@${markOf(stored)}`;

function candidates({ pie, flags }: Given<"list" | "search">): { rest: Stored[]; total: number } {
  const stored = storedIn(flags.all ? allFolders(pie) : [folderFor(pie)]);
  if (flags.cursor === undefined) return { rest: stored, total: stored.length };
  const [, time, file, mark = ""] = /^(-?[\d.]+)@(.+)@(.{5})$/s.exec(flags.cursor) ?? [];
  if (!file) throw badCursor();
  const last = new Stored(mark, file, Number(time));
  return { rest: stored.filter((one) => newestFirst(last, one) < 0), total: stored.length };
}

const widen = ({ flags, words, again }: Given<"list" | "search">, found: number): string[] =>
  found > 0 || flags.all || "in" in flags ? [] : [`In every folder: ${again(words, { all: true })}`];

export async function list(given: Given<"list">): Promise<Result> {
  const { pie, flags } = given;
  const fields = fieldsFor(given, ["id", "name", "updatedAt", "count"], MORE_FIELDS);
  const { rest, total } = candidates(given);
  const page = rest.slice(0, flags.limit ?? PAGE);
  const rows: Listed[] = [];
  for (const stored of page) rows.push(await rowOf(pie, stored));
  const last = rest.length > page.length ? page.at(-1) : undefined;
  const cells = rows.map((row) => [
    row.id,
    localTime(row.updatedAt),
    String(row.count),
    oneLine(titleOf(row), row.problem ? 300 : 50),
    ...(flags.all ? [String(row.cwd ?? "")] : []),
  ]);
  const columns = ["id", "updated", "messages", "name or first prompt", ...(flags.all ? ["folder"] : [])];
  return pageOf(
    given,
    { rows, fields, total, nextCursor: last && cursorAt(last), help: widen(given, total) },
    rows.length > 0 ? { type: "table", columns, rows: cells } : said("No conversations."),
  );
}

type Hit = Match & { stored: Stored; cursor: string };

/** It reads only as far as the page needs, so there is no total. */
export async function search(given: Given<"search">): Promise<Result> {
  const { pie, flags } = given;
  const words = given.words.filter((word) => word.trim());
  if (words.length === 0 || words.join("").length > 1000)
    throw new PieError("usage", "Give between 1 and 1,000 characters to search for.");
  const fields = fieldsFor(given, ["id", "name", "entryId", "role", "snippet"], ["text", "time", "cwd", "path"]);
  const matcher = new Matcher(words);
  const hits: Hit[] = [];
  let nextCursor: string | undefined;
  for (const hit of flags.in
    ? eachIn(await find(pie, flags.in), matcher, afterEntry(given))
    : firstOfEach(given, matcher)) {
    if (hits.length === (flags.limit ?? PAGE)) {
      nextCursor = hits.at(-1)?.cursor;
      break;
    }
    hits.push(hit);
  }
  const rows = [];
  for (const { stored, entry, text, at } of hits) {
    const snippet = (at > 30 ? "…" : "") + oneLine(text.slice(Math.max(0, at - 30)).toWellFormed(), 100);
    const role = isSaid(entry) ? entry.data.role : entry.kind;
    rows.push({ ...(await rowOf(pie, stored)), entryId: entry.id, role, snippet, text, time: isoTime(entry.time) });
  }
  const cells = rows.map((row) => [row.id, oneLine(titleOf(row), 30), String(row.entryId), row.snippet]);
  return pageOf(
    given,
    { rows, fields, nextCursor, help: widen(given, rows.length) },
    rows.length > 0
      ? { type: "table", columns: ["id", "conversation", "entry", "match"], rows: cells }
      : said("No matches."),
  );
}

function* eachIn(path: string, matcher: Matcher, after: number): Generator<Hit> {
  const stored = new Stored(dirname(path), basename(path), 0);
  for (const match of matcher.in(path))
    if (match.entry.id > after) yield { ...match, stored, cursor: String(match.entry.id) };
}

function* firstOfEach(given: Given<"search">, matcher: Matcher): Generator<Hit> {
  for (const stored of candidates(given).rest) {
    try {
      const [match] = matcher.in(stored.path);
      if (match) yield { ...match, stored, cursor: cursorAt(stored) };
    } catch (error) {
      given.pie.show({ type: "notice", level: "warning", text: `Did not search ${stored.id}: ${messageOf(error)}` });
    }
  }
}

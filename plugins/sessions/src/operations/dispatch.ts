import { statSync, utimesSync } from "node:fs";
import {
  type Command,
  type Context,
  conform,
  messageOf,
  type Pie,
  PieError,
  type TObject,
  Type,
  type View,
} from "@pie/kernel";
import { OPERATIONS, type OperationName } from "../commands.ts";
import { find } from "../find.ts";
import { idOf } from "../folder.ts";
import { Holder, inUse } from "../holding.ts";
import { seats } from "../seat.ts";
import { list, search } from "./browse.ts";
import { fork, label, rename, rewind } from "./change.ts";
import { deleteAll } from "./delete.ts";
import { exportTo } from "./export.ts";
import { info, read, tree } from "./inspect.ts";
import { type Given, type Result, type Subject, said } from "./operation.ts";

type Input = { words: string[]; flags: object };

const ALONE = { list, search, delete: deleteAll };
const ON_ONE = { read, info, tree, rename, label, rewind, fork, export: exportTo };

const declared = (name: OperationName): Omit<Command, "run"> => OPERATIONS[name];
const isAlone = (name: OperationName): name is keyof typeof ALONE => name in ALONE;

export async function runCommand(name: OperationName, { words, flags }: Input, pie: Pie): Promise<Result> {
  if (isAlone(name)) return ALONE[name]({ pie, words, flags, again: typed(`pie sessions ${name}`) });
  const path = await find(pie, words[0] ?? "");
  const given = { pie, words: words.slice(1), flags, again: typed(`pie sessions ${name} ${quoted(idOf(path))}`) };
  if (!/^(rename|label|rewind)$/.test(name)) return ON_ONE[name](readOnly(pie, path), given);

  const held = new Holder(pie, pie, await pie.service("store")).take(path);
  if (!held) throw inUse(path, `Use /sessions/${name} there. `);
  const { atimeMs, mtimeMs } = statSync(path);
  const result = await ON_ONE[name](held, given);
  held.close();
  // Naming an old conversation must not make it the one that -c continues.
  if (name !== "rewind") utimesSync(path, atimeMs / 1000, mtimeMs / 1000);
  return result;
}

export async function runSlash(name: OperationName, line: string, pie: Context): Promise<View> {
  const { usage = "", flags: schema = Type.Object({}) } = declared(name);
  // Those that only look at a conversation may be given another's id.
  const takesId = usage === "<id>";
  const own = takesId ? "[id]" : usage.replace(/^<id> /, "");
  const { words, flags, json } = parseLine(line, schema, `Usage: /sessions/${name} ${own}`.trim(), own);
  const other = takesId ? words.shift() : undefined;
  const again = typed(`/sessions/${name}${other ? ` ${quoted(other)}` : ""}`);
  const { conversation } = pie;
  const given = { pie, words, flags, again, own: conversation };
  const subject = other
    ? readOnly(pie, await find(pie, other))
    : { conversation, path: seats.get(conversation)?.held.path };
  const { data, meta, view, help = [] } = await (isAlone(name) ? ALONE[name](given) : ON_ONE[name](subject, given));
  if (json) return said(JSON.stringify({ data, meta }));
  for (const text of help) pie.show({ type: "notice", level: "info", text });
  return view;
}

/** It takes no lock, so it works on a conversation that is in use. */
function readOnly(pie: Pie, path: string): Subject {
  const { header, entries } = new Holder(pie).read(path);
  return { conversation: pie.open({ id: idOf(path), entries }), path, header };
}

/** Words, in quotes if they have spaces, and the flags of the schema. */
function parseLine(line: string, schema: TObject, hint: string, usage: string): Input & { json: boolean } {
  const tokens = line.match(/"[^"]*"(?!\S)|'[^']*'(?!\S)|\S+/g) ?? [];
  const unquoted = (token?: string): string | undefined => token?.replace(/^(["'])(.*)\1$/s, "$2");
  const words: string[] = [];
  const flags: Record<string, unknown> = {};
  for (let token = tokens.shift(); token; token = tokens.shift()) {
    const [, flag, value] = /^--([a-z-]+)(?:=(.*))?$/s.exec(token) ?? [];
    if (!flag) words.push(unquoted(token) ?? "");
    else if (flag === "json" || schema.properties[flag]?.type === "boolean") flags[flag] = value ?? true;
    else if (Object.hasOwn(schema.properties, flag)) flags[flag] = unquoted(value ?? tokens.shift()) ?? "";
    else throw new PieError("usage", `Unknown flag --${flag}.`, { hint });
  }
  const slots = usage.split(" ").filter(Boolean);
  const missing = slots.filter((slot) => slot.startsWith("<"))[words.length];
  if (missing) throw new PieError("usage", `This needs ${missing}.`, { hint });
  if (!usage.includes("...") && words.length > slots.length)
    throw new PieError("usage", `This does not take "${words[slots.length]}".`, { hint });
  try {
    const { json, ...others } = flags;
    return { words, flags: conform(schema, others), json: json === true };
  } catch (error) {
    throw new PieError("usage", messageOf(error), { hint });
  }
}

const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const typed =
  (start: string): Given["again"] =>
  (words, flags = {}) => {
    const given = Object.entries(flags).filter(([, value]) => value !== undefined && value !== false);
    const options = given.map(([flag, value]) => (value === true ? `--${flag}` : `--${flag} ${quoted(String(value))}`));
    return [start, ...words.map(quoted), ...options].join(" ");
  };

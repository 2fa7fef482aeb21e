import { messageOf, PieError } from "@pie/kernel";
import { readText } from "@pie/kernel/node";
import type { Place } from "./places.ts";
import { follow } from "./walk.ts";

const MAX_CHARS = 200_000;
const MAX_FRONTMATTER_CHARS = 16_000;
const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 1024;

/** What pie reads of the frontmatter. Each text is one line, and empty if it was not given. */
export interface Header {
  name: string;
  description: string;
  argumentHint: string;
  /** From `disable-model-invocation`. */
  userOnly: boolean;
}

/** A top-level key of the frontmatter. Its line counts from the frontmatter's first, which is 0. */
export type Field = { key: string; value: unknown; line: number };
export type Refuse = (line: number, problem: string) => never;

/** Reads a skill or a template. A PieError names the file and line of what is wrong. */
export async function readDocument({ path, within }: Place): Promise<Header & { body: string }> {
  const text = textOf(path, within);
  const [opening] = /^\s*---[ \t]*\n/.exec(text) ?? [];
  const refuse: Refuse = (line, problem) => {
    throw new PieError("invalid_frontmatter", `${path}:${line + (opening ?? "").split("\n").length}: ${problem}.`);
  };
  if (!opening) return { ...headerOf([], refuse), body: text.trim() };
  const rest = text.slice(opening.length);
  const closing = /^---[ \t]*$/m.exec(rest) ?? refuse(-1, "the frontmatter has no closing ---");
  if (closing.index > MAX_FRONTMATTER_CHARS) refuse(-1, `the frontmatter is over ${MAX_FRONTMATTER_CHARS} characters`);
  // Text copied from a web page often has no-break spaces, which YAML does not take for spaces.
  const frontmatter = rest.slice(0, closing.index).replaceAll("\u00a0", " ");
  const fields = plainFields(frontmatter) ?? (await import("./yaml.ts")).yamlFields(frontmatter, refuse);
  return { ...headerOf(fields, refuse), body: rest.slice(closing.index + closing[0].length).trim() };
}

function textOf(path: string, within: string | undefined): string {
  try {
    // It may have become a link since it was found.
    const text = readText(follow(path, within)) ?? "";
    if (text.length > MAX_CHARS) throw new Error(`it has more than ${MAX_CHARS} characters`);
    if (text.includes("\0")) throw new Error("it is not UTF-8 text");
    return text.replace(/\r\n?/g, "\n");
  } catch (cause) {
    throw cause instanceof PieError
      ? cause
      : new PieError("unreadable_file", `${path}: ${messageOf(cause)}.`, { cause });
  }
}

/** Most frontmatter is lines of `key: words`, which are not worth the time that a YAML parser takes to load. */
function plainFields(frontmatter: string): Field[] | undefined {
  const fields: Field[] = [];
  for (const [line, text] of frontmatter.trimEnd().split("\n").entries()) {
    const [, key, value] = /^([\w-]+): (\w[^#]*)$/.exec(text) ?? [];
    if (!key) return undefined;
    fields.push({ key, value, line });
  }
  return fields;
}

function headerOf(fields: Field[], refuse: Refuse): Header {
  const text = (wanted: string, pattern = /^/, demand = ""): string => {
    const [field, again] = fields.filter(({ key }) => key.toLowerCase().replaceAll("_", "-") === wanted);
    if (!field) return "";
    if (again) refuse(again.line, `${wanted} is there twice`);
    if (typeof field.value !== "string") return refuse(field.line, `${wanted} must be text`);
    const value = field.value.replace(/\s+/g, " ").trim();
    return pattern.test(value) ? value : refuse(field.line, `${wanted} must ${demand}`);
  };
  const description = text("description");
  return {
    name: text("name", new RegExp(`^.{0,${MAX_NAME_CHARS}}$`), `have at most ${MAX_NAME_CHARS} characters`),
    description: description.slice(0, MAX_DESCRIPTION_CHARS).toWellFormed(),
    argumentHint: text("argument-hint"),
    userOnly: /^(true|yes|on)$/i.test(
      text("disable-model-invocation", /^(true|yes|on|false|no|off)$/i, "be true or false"),
    ),
  };
}

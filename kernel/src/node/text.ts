import { readFileSync, statSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { messageOf, PieError } from "../errors.ts";

const MAX_MB = 8;

/** UTF-8, unless a byte order mark says otherwise. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** A file that a person wrote, or nothing if there is none. */
export function readText(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && (!stats.isFile() || stats.size > MAX_MB << 20)) throw new Error(`not a file of at most ${MAX_MB} MB`);
    return stats && decodeText(readFileSync(path));
  } catch (cause) {
    throw new PieError("unreadable_file", `Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** The same as JSON, with comments and trailing commas allowed. An empty file counts as none. */
export function readJson(path: string): unknown {
  const text = readText(path) ?? "";
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return value;
  const lines = text.slice(0, errors[0].offset).split(/\r\n?|\n/);
  const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
  throw new PieError(
    "invalid_json",
    `${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${cause.toLowerCase()}.`,
  );
}

import { readFileSync, statSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type JSONVisitor, parse, printParseErrorCode, visit } from "jsonc-parser";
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
  const refuse = (cause: string, _offset: number, _length: number, line: number, column: number): never => {
    throw new PieError("invalid_json", `${path}:${line + 1}:${column + 1}: ${cause}.`);
  };
  const keys: Set<string>[] = [];
  const checks: JSONVisitor = {
    onObjectBegin: () => void keys.push(new Set()),
    onObjectEnd: () => void keys.pop(),
    onObjectProperty: (key, offset, length, line, column) =>
      keys.at(-1)?.has(key) ? refuse(`"${key}" is there twice`, offset, length, line, column) : keys.at(-1)?.add(key),
    onError: (code, ...at) =>
      refuse(
        printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase(),
        ...at,
      ),
  };
  visit(text, checks, { allowTrailingComma: true, allowEmptyContent: true });
  return parse(text);
}

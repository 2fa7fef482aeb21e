import { readJson, readText } from "@pie/kernel/node";
import { withLock } from "./lock.ts";
import { replace } from "./replace.ts";

/**
 * Sets one key of a JSON file, or removes it if the value is undefined. The file is read afresh under its lock, its
 * comments and layout stay, and one that does not parse is left alone.
 */
export async function updateJson(path: string, key: (string | number)[], value: unknown, mode = 0o600): Promise<void> {
  const { applyEdits, modify } = await import("jsonc-parser");
  await withLock(path, () => {
    readJson(path);
    const text = readText(path) ?? "\n";
    const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = {
      insertSpaces: !indent.startsWith("\t"),
      tabSize: indent.length,
      insertFinalNewline: true,
    };
    replace(path, applyEdits(text, modify(text, key, value, { formattingOptions })), mode);
  });
}

import type { View } from "@pie/kernel";

/** Control characters and those that reorder text, made visible. Each is handled alone, so any split of a text works. */
export const printable = (text: string): string =>
  text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (char) => {
    const code = char.charCodeAt(0);
    if (char === "\r") return "";
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });

export function aligned(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  const line = (row: string[]): string => row.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

/** A view as plain text. */
export function draw(view: View): string {
  switch (view.type) {
    case "notice":
      return [`${view.level === "info" ? "pie" : view.level}: ${view.text}`, view.hint].filter(Boolean).join("\n  ");
    case "diff":
      return `${view.path}\n${view.patch.trimEnd()}`;
    case "list":
      return view.items.map((item) => `- ${item}`).join("\n");
    case "table":
      return aligned([view.columns, ...view.rows]);
    default:
      return view.text;
  }
}

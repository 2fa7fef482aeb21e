const MAX_LINES = 12;
const MAX_COLUMNS = 200;
const WORD = /[\p{L}\p{N}_]+/gu;

/** Shows the part of a text that is most like one that it does not hold. It is only ever shown, never edited. */
export function nearest(text: string, wanted: string): string {
  const [lines, wantedLines] = [text.split("\n"), wanted.replace(/\n$/, "").split("\n")];
  const start = bestStart(lines, wantedLines);
  if (start === undefined) return "Nothing in it is similar; read it again.";

  // The first and last lines that were asked for may be parts of lines.
  const fits = (line: string, index: number): boolean | undefined => {
    const actual = lines[start + index];
    if (index === 0) return actual?.endsWith(line);
    return index === wantedLines.length - 1 ? actual?.startsWith(line) : actual === line;
  };
  const differs = Math.max(0, start, start + wantedLines.findIndex((line, index) => !fits(line, index)));
  const from = Math.max(0, start, differs - MAX_LINES / 2);
  const shown = lines
    .slice(from, Math.min(start + wantedLines.length, from + MAX_LINES))
    .map((line, index) => `${from + index + 1}|${excerpt(line, wantedLines[from + index - start] ?? "")}`);
  return `The nearest text differs at line ${differs + 1}:\n${shown.join("\n")}`;
}

/** Each word or whole line that the two share votes for the line at which the wanted text would start. */
function bestStart(lines: string[], wantedLines: string[]): number | undefined {
  const wantedAt = new Map<string, number>();
  for (const [index, line] of wantedLines.entries()) {
    for (const term of termsOf(line)) if (!wantedAt.has(term)) wantedAt.set(term, index);
  }
  const votes = new Map<number, number>();
  let best: { start?: number; votes: number } = { votes: 0 };
  for (const [index, line] of lines.entries()) {
    for (const term of new Set(termsOf(line).filter((term) => wantedAt.has(term)))) {
      const start = index - (wantedAt.get(term) ?? 0);
      const total = (votes.get(start) ?? 0) + term.length;
      votes.set(start, total);
      if (total > best.votes) best = { start, votes: total };
    }
  }
  return best.start;
}

const termsOf = (line: string): string[] => [line.trim(), ...(line.match(WORD) ?? [])];

/** Of a long line, the part around the longest word that was wanted there. */
function excerpt(line: string, wanted: string): string {
  if (line.length <= MAX_COLUMNS) return line;
  const words = (wanted.slice(0, MAX_COLUMNS).match(WORD) ?? []).toSorted((a, b) => b.length - a.length);
  const from = Math.max(0, line.indexOf(words.find((word) => line.includes(word)) ?? "") - MAX_COLUMNS / 2);
  const to = from + MAX_COLUMNS;
  return `${from > 0 ? "…" : ""}${line.slice(from, to)}${to < line.length ? "…" : ""}`;
}

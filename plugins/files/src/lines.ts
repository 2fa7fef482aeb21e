/** How far ahead a line that occurs more than once is looked for. */
const LOOKAHEAD = 16;

export const toLf = (text: string): string => text.replaceAll("\r\n", "\n");

export const endingsOf = (text: string): string[] => text.match(/\r?\n/g) ?? [];

export function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** A last line counts whether or not it ends. */
export const countLines = (text: string): number => countBreaks(text) + (text === "" || text.endsWith("\n") ? 0 : 1);

/** Gives the line that an index is on, from 1. Ask in rising order. */
export function lineCounter(text: string): (index: number) => number {
  let [counted, line] = [0, 1];
  return (index) => {
    line += countBreaks(text.slice(counted, index));
    counted = index;
    return line;
  };
}

/**
 * Gives `text` the line endings of the `old` text that it replaces: a line that is kept keeps its own, and any other
 * takes that of the line whose place it has. Both texts use LF, and `endings` are the real ones of the old lines.
 */
export function withEndings(text: string, old: string, endings: string[]): string {
  const lastEnding = endings.at(-1) ?? "\n";
  if (endings.every((ending) => ending === lastEnding)) return text.replaceAll("\n", lastEnding);

  const oldLines = old.split("\n");
  const onlyPlace = new Map<string, number | undefined>();
  for (const [index, line] of oldLines.entries()) onlyPlace.set(line, onlyPlace.has(line) ? undefined : index);

  const lines = text.split("\n");
  const unended = lines.pop() ?? "";
  let [place, afterKept] = [-1, 0];
  const ended = lines.map((line) => {
    const ahead = oldLines.slice(afterKept, afterKept + LOOKAHEAD).indexOf(line);
    const kept = ahead >= 0 ? afterKept + ahead : onlyPlace.get(line);
    place = kept ?? place + 1;
    if (kept !== undefined) afterKept = kept + 1;
    return line + (endings[place] ?? lastEnding);
  });
  return ended.join("") + unended;
}

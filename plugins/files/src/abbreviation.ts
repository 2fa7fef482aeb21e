const MAX_COLUMNS = 200;
const ASIDE = /^(\/\/|\/?\*|\{\/\*|#|--|;|%|<!--|\(|\[|\.\.\.|…)/;
const OMISSION =
  /\b(unchanged|omitted|truncated|remainder|rest of|remains? the same|as before|for brevity|(existing|remaining|previous|original|other) (code|content|lines|methods|functions|implementation|tests))\b|^\W*(\.\.\.|…)\W*$/i;

/** A new line that seems to stand for old ones, such as "// ... rest unchanged", in a text that got shorter. */
export function placeholderIn(text: string, old: string): string | undefined {
  if (text.length >= old.length) return undefined;
  const oldLines = new Set(trimmedLines(old));
  return trimmedLines(text).find(
    (line) => line.length <= MAX_COLUMNS && !oldLines.has(line) && ASIDE.test(line) && OMISSION.test(line),
  );
}

const trimmedLines = (text: string): string[] => text.split("\n").map((line) => line.trim());

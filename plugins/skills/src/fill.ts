/** Quotes count only round a whole word, so that "don't" and an unmatched quote stay as they are. */
const WORD = /"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g;
/** $1 to $9, ${12}, $@, $ARGUMENTS, ${@:2} and ${@:2:3}, perhaps after a backslash. "$10" and "$1.50" are prices. */
const PLACEHOLDER = /\\?\$(?:([1-9])(?![.,]?\d)|\{([1-9]\d*)\}|@|ARGUMENTS\b|\{@:([1-9]\d*)(?::(\d+))?\})/g;

/**
 * Puts what was typed after a template's name in its placeholders, in one pass, so that none of it is read as one.
 * Only the first line is split into words: later ones, such as piped text, are kept as they are.
 */
export function fill(template: string, typed: string): string {
  const [line = ""] = typed.split(/\r?\n/, 1);
  const laterLines = typed.slice(line.length);
  const matches = [...line.matchAll(WORD)];
  const words = matches.map(([word, double, single]) => double ?? single ?? word);
  let used = 0;
  const take = (from: number, count = Number.POSITIVE_INFINITY): string => {
    used = Math.max(used, from - 1 + count);
    const taken = words.slice(from - 1, from - 1 + count).join(" ");
    return Number.isFinite(count) ? taken : withoutLeadingLines(taken + laterLines);
  };
  const filled = template.replace(
    PLACEHOLDER,
    (placeholder: string, digit?: string, number?: string, from?: string, count?: string) => {
      if (placeholder.startsWith("\\")) return placeholder.slice(1);
      if (digit ?? number) return take(Number(digit ?? number), 1);
      const taken = take(Number(from ?? 1), count === undefined ? undefined : Number(count));
      return placeholder === "$ARGUMENTS" ? asTyped(0) : taken;
    },
  );
  // Nothing that was typed is lost: what comes after the last word used follows the template.
  const unused = Number.isFinite(used) ? asTyped(used) : "";
  return [filled, unused].filter((text) => text.trim()).join("\n\n");

  function asTyped(word: number): string {
    return withoutLeadingLines(typed.slice(matches[word]?.index ?? line.length));
  }
}

const withoutLeadingLines = (text: string): string => text.replace(/^[\r\n]+/, "");

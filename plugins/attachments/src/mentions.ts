import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Surroundings } from "@pie/kernel";

export interface Mention {
  path: string;
  offset?: number;
  limit?: number;
}

/** Bounds on the work for a pasted log that is full of @. */
const MAX_SIGNS = 500;
const MAX_PATH_CHARS = 400;
const MAX_ENDS = 12;

/** Code, which is passed over, or an @ that starts a word, unlike that of an address or a version. */
const CODE_OR_SIGN = /```[^]*?(?:```|$)|`[^`\n]*`|(?<![\w@/\\.:=+%~-])@(?=[^\s@])/g;
const QUOTED = /^(?:"([^"]+)"|'([^']+)'|“([^”]+)”)/;
/** Where a name may end: at a space, at the punctuation of a sentence, or at a line number. */
const END = /[.,;:!?)\]}>"'’”*]*(?:[ \t\r]|$)|[,;，。；：！？、）」]|['’]s\b|:\d|#L\d/g;
const LINES = /^(?::|#L)([1-9]\d{0,8})-L?(\d{1,9})/;
const EXTENSIONS =
  /\.(md|mdx|txt|rst|pdf|png|jpe?g|gif|webp|svg|bmp|tiff?|heic|jsonc?|jsonl|ya?ml|toml|ini|cfg|conf|env|lock|xml|html?|s?css|[ct]sv|log|diff|patch|sql|[cm]?[jt]sx?|vue|svelte|py|ipynb|rb|go|rs|java|kt|swift|[ch]|[ch]pp|cc|cs|php|lua|sh|ps1|docx?|xlsx?)$/i;

/** The files that a text names with @: those that exist, and those that are plainly meant as files. */
export function mentionsIn(text: string, place: Surroundings): Mention[] {
  const mentions = new Map<string, Mention>();
  let signs = 0;
  for (const { 0: match, index } of text.matchAll(CODE_OR_SIGN)) {
    if (match !== "@") continue;
    if (++signs > MAX_SIGNS) break;
    const [line = ""] = text.slice(index + 1, index + 1 + MAX_PATH_CHARS).split("\n", 1);
    const found = nameAtStart(line, place);
    if (!found) continue;
    const [, first, last] = (LINES.exec(line.slice(found.end)) ?? []).map(Number);
    const lines = first && last && last >= first ? { offset: first, limit: last - first + 1 } : {};
    mentions.set(`${resolve(place.cwd, found.path)}:${first}-${last}`, { path: found.path, ...lines });
  }
  return [...mentions.values()];
}

function nameAtStart(line: string, place: Surroundings): { path: string; end: number } | undefined {
  const quoted = QUOTED.exec(line);
  if (quoted) {
    const path = quoted[1] ?? quoted[2] ?? quoted[3] ?? "";
    // In C# and Objective-C this is a string.
    return kindOf(path, place) || looksLikePath(path, place) ? { path, end: quoted[0].length } : undefined;
  }
  // Punctuation may also be part of the name, as in "shot (1)".
  const ends = [...line.matchAll(END)].flatMap(({ 0: match, index }) => [index, index + match.trimEnd().length]);
  const names = [...new Set(ends)]
    .filter((end) => end > 0 && line[end - 1] !== "\\")
    .slice(0, MAX_ENDS)
    .map((end) => ({ path: line.slice(0, end).replace(/\\([ ()'&])/g, "$1"), end }));
  // A name with spaces has lost its quotes by the time the shell hands it over, so the longest that exists wins.
  const existing = names.findLast(({ path }) => kindOf(path, place) === "file");
  const [word] = names;
  if (existing || !word) return existing;
  if (kindOf(`@${word.path}`, place) === "file") return { ...word, path: `@${word.path}` };
  if (kindOf(word.path, place) === "folder") return word.path.includes("/") ? word : undefined;
  return looksLikePath(word.path, place) ? word : undefined;
}

/** Unlike a handle, a decorator or a scoped package. */
function looksLikePath(name: string, place: Surroundings): boolean {
  if (/[("]|:\/\//.test(name) && !EXTENSIONS.test(name)) return false;
  if (/^(~|\.{1,2}|[A-Za-z]:)?[\\/]./.test(name) || EXTENSIONS.test(name)) return true;
  const [top = "", below] = name.split("/");
  return below !== undefined && kindOf(top, place) === "folder";
}

function kindOf(path: string, { cwd, env }: Surroundings): "file" | "folder" | undefined {
  const expanded = path.replace(/^~(?=[\\/])/, (tilde) => env.HOME ?? env.USERPROFILE ?? tilde);
  try {
    const stats = statSync(resolve(cwd, expanded), { throwIfNoEntry: false });
    return stats && (stats.isDirectory() ? "folder" : "file");
  } catch {
    // Too long for a name, or out of reach. If it looks like a path, reading it will say which.
    return undefined;
  }
}

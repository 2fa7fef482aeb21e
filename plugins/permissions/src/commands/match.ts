import { quote } from "../questions.ts";
import { fitsSequence, fitsWildcard, type Rule } from "../rules.ts";
import { parseScript } from "./parse.ts";
import type { Part, Word } from "./script.ts";
import { hasFlag, isFlag, programOf, setOf, textOf } from "./words.ts";

/** A lone `*` in a rule: any number of words. */
const ANY: Word = { text: "*", value: "*", glob: true };
const WITH_SUBCOMMANDS = setOf(`
  git gh npm pnpm yarn bun npx uv uvx pip pip3 poetry cargo go docker podman kubectl helm terraform aws gcloud az
  apt apt-get brew systemctl gem bundle dotnet mvn gradle python python3 node deno ruby perl php bash sh`);

const patterns = new Map<string, Part | undefined>();

/** A rule's words, read by the parser that reads commands. Anything but one simple command matches only its own text. */
export function patternOf({ pattern = "*" }: Pick<Rule, "pattern">): Part | undefined {
  if (!patterns.has(pattern)) {
    const { parts, redirects } = parseScript(pattern, "bash");
    const [part] = parts;
    const whole = part && textOf(part).replace(/\s/g, "") === pattern.replace(/\s/g, "");
    const known = part && [...part.assignments, ...part.words].every(({ value }) => value !== undefined);
    const words = part?.words.map((word) => (word.text === "*" ? ANY : word)) ?? [];
    patterns.set(pattern, whole && known && redirects.length === 0 ? { ...part, words } : undefined);
  }
  return patterns.get(pattern);
}

const fits = (wanted: Word, { value }: Word): boolean =>
  value !== undefined && (wanted.glob ? fitsWildcard(wanted.value ?? "", value) : wanted.value === value);

/** An allowance is read narrowly: word for word, with the variables that are set. */
export function allows(rule: Rule, part: Part): boolean {
  const pattern = patternOf(rule);
  if (rule.pattern === exactPattern(part)) return true;
  if (!pattern) return false;
  return fitsSequence([...pattern.assignments, ...pattern.words], [...part.assignments, ...part.words], ANY, fits);
}

/**
 * A question or denial is read widely: it covers the program by any path, any further arguments, and its flags in any
 * place. "maybe" is when that hangs on a word that is known only when the command runs.
 */
export function catches(rule: Rule, part: Part): boolean | "maybe" {
  const pattern = patternOf(rule);
  const [name, ...wanted] = pattern?.words ?? [];
  if (!name) return rule.pattern === textOf(part);
  const program = { text: "", value: programOf(part.words) };
  if (!fits({ ...name, value: programOf([name]) }, program)) return false;
  const args = part.words.slice(1);
  const isOpen = ({ value, glob }: Word): boolean => value === undefined || !!glob;
  const hasIt = (flag: Word): boolean =>
    args.some((arg) => fits(flag, arg)) ||
    (/^-\w+$/.test(flag.text)
      ? flag.text
          .slice(1)
          .split("")
          .map((letter) => `-${letter}`)
      : [flag.text]
    ).every((each) => hasFlag(args, each));
  const operands = wanted.filter((word) => !isFlag(word));
  const flagged = wanted.filter(isFlag).every(hasIt);
  if (flagged && leads(operands, args, () => false)) return true;
  return args.some(isOpen) && leads(operands, args, isOpen) ? "maybe" : false;
}

/** Whether the arguments start with these operands. A word after a flag may be its value, and so may be passed over. */
function leads(operands: Word[], args: Word[], standsForAll: (word: Word) => boolean): boolean {
  const closed = (reached: number[]): Set<number> => {
    const all = new Set(reached);
    for (const at of all) if (operands[at] === ANY) all.add(at + 1);
    return all;
  };
  let reached = closed([0]);
  for (const [i, arg] of args.entries()) {
    if (reached.has(operands.length) || (reached.size > 0 && standsForAll(arg))) return true;
    const skippable = isFlag(arg) || isFlag(args[i - 1] ?? ANY);
    reached = closed(
      [...reached].flatMap((at) => [
        ...(skippable || operands[at] === ANY ? [at] : []),
        ...(fits(operands[at] ?? ANY, arg) ? [at + 1] : []),
      ]),
    );
  }
  return reached.has(operands.length);
}

/** The pattern for this part and no other. */
export function exactPattern(part: Part): string {
  const all = [...part.assignments, ...part.words];
  const spelled = ({ text, value = "", glob }: Word): string => (glob ? quote(value) : text);
  return all.map(spelled).join(" ");
}

/** The pattern for this program, or this subcommand of it, with any arguments. */
export function widePattern(part: Part): string {
  const length = WITH_SUBCOMMANDS.has(programOf(part.words)) ? 2 : 1;
  const words = part.words.slice(0, length);
  const known = [...part.assignments, ...words].every(({ value, glob }) => value !== undefined && !glob);
  // After a flag, as in `git -C` or `python -c`, anything could follow.
  const named = words.length === length && !words.some(isFlag);
  return known && named ? `${textOf({ ...part, words })} *` : exactPattern(part);
}

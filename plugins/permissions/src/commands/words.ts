import type { Part, Word } from "./script.ts";

export const UNKNOWN: Word = { text: '"$@"' };

export const setOf = (names: string): Set<string> => new Set(names.trim().split(/\s+/));
export const isFlag = ({ value }: Word): boolean => value !== undefined && value.length > 1 && value[0] === "-";
export const valuesOf = (words: readonly Word[]): string[] => words.map(({ value }) => value ?? "");
export const textOf = ({ assignments, words }: Part): string =>
  [...assignments, ...words].map(({ text }) => text).join(" ");

/** "git" for /usr/bin/git, and for Git.exe. */
export function programOf([first]: readonly Word[]): string {
  const path = first?.value ?? "";
  return path
    .slice(path.lastIndexOf("/") + 1)
    .toLowerCase()
    .replace(/\.(exe|cmd)$/, "");
}

/** The arguments that are not flags. */
export function operandsOf(args: readonly Word[]): Word[] {
  const end = args.findIndex(({ value }) => value === "--");
  return args.filter((word, i) => (end >= 0 && i > end) || !isFlag(word));
}

/** Whether the flag is given: `-f` also in `-rf`, and `--force` also as `--forc` or `--force=x`. */
export function hasFlag(args: readonly Word[], ...flags: string[]): boolean {
  return valuesOf(args).some((given) =>
    flags.some((flag) => {
      if (/^-\w$/.test(flag)) return /^-\w+$/.test(given) && given.includes(flag.slice(1));
      const [name = ""] = given.split("=", 1);
      return given === flag || (flag.startsWith("--") && name.length > 3 && flag.startsWith(name));
    }),
  );
}

/** What follows the leading flags, of which those in `valued` take the next word too. */
export function afterFlags(args: readonly Word[], valued: ReadonlySet<string>): Word[] {
  let at = 0;
  for (let word = args[0]; word && isFlag(word); word = args[at]) {
    const flag = word.value ?? "";
    if (flag === "--") return args.slice(at + 1);
    const clustered = /^-\w+$/.test(flag) && flag.split("").findIndex((c) => valued.has(`-${c}`)) === flag.length - 1;
    at += valued.has(flag) || clustered ? 2 : 1;
  }
  return args.slice(at);
}

const GIT_VALUED = setOf("-C -c --git-dir --work-tree --namespace --config-env --attr-source");

/** Git's subcommand and its arguments. */
export const gitWords = (words: readonly Word[]): Word[] => afterFlags(words.slice(1), GIT_VALUED);

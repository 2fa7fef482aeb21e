import type { Script, Word } from "@pie/permissions";

/** The flags with which a program neither writes nor runs another. */
interface Known {
  /** Letters that take no value. */
  short?: string;
  /** Letters that take the rest of their word as a value. */
  valued?: string;
  /** Whole names, with their dashes. */
  long?: string;
  operands?: (operands: Word[]) => boolean;
}

const words = (text = ""): string[] => text.trim().split(/\s+/);
const long = (names: string): string =>
  words(names)
    .map((name) => `--${name}`)
    .join(" ");

/** These have no flag that writes or runs anything. */
const ALWAYS = new Set(
  words(`cat head tail wc ls stat du df pwd echo true false basename dirname realpath readlink cut tr nl tac cmp comm
    diff grep egrep fgrep jq which whoami uname od md5sum sha1sum sha256sum cd`),
);

const PROGRAMS: Record<string, Known> = {
  rg: {
    short: "abcFHhIiLlNnoPpqSsUuvwx0",
    valued: "ABCdefgMmrTt",
    long: long(`files files-with-matches files-without-match count glob iglob type type-not hidden no-ignore json
      ignore-case smart-case fixed-strings word-regexp line-number no-heading only-matching invert-match multiline
      context after-context before-context max-count max-depth max-columns regexp sort color stats`),
  },
  find: {
    long: `-name -iname -path -ipath -regex -iregex -type -maxdepth -mindepth -size -empty -newer -mtime -mmin -perm -user
      -not -a -and -o -or -prune -print -print0 -printf -ls -depth -xdev -executable -quit -L -H -P`,
  },
  sort: {
    short: "bdfghMnrsuVz",
    valued: "kt",
    long: long("reverse unique numeric-sort ignore-case key field-separator"),
    // On Windows, /O names an output file.
    operands: (files) => !files.some(({ value = "" }) => /^\/o\w*$/i.test(value)),
  },
  // A second file is its output.
  uniq: {
    short: "cdiu",
    long: long("count repeated unique ignore-case"),
    operands: (files) => files.length < 2 && !files[0]?.glob,
  },
  sed: { short: "nE", operands: ([script]) => /^((\d+|\$)(,(\d+|\$))?[pq];?)+$/.test(script?.value ?? "") },
  tree: { short: "adfF", valued: "ILP", long: long("dirsfirst gitignore noreport") },
  file: { short: "bhiL", long: long("brief mime mime-type") },
};

const HISTORY: Known = {
  short: "bpsuwzCMR",
  valued: "nGLSU",
  long: long(`oneline stat shortstat numstat name-only name-status summary patch no-patch cached staged graph all decorate
    format pretty author grep since until after before follow reverse max-count no-merges merges first-parent date
    unified word-diff diff-filter color no-color check no-ext-diff abbrev-commit count`),
};
const noOperands = (operands: Word[]): boolean => operands.length === 0;
const GIT: Record<string, Known> = {
  ...Object.fromEntries(words("log show diff shortlog rev-list").map((name) => [name, HISTORY])),
  status: { short: "bsvz", valued: "u", long: long("short branch porcelain ignored untracked-files") },
  blame: { short: "elsw", valued: "L", long: long("porcelain line-porcelain date") },
  grep: { short: "cEFhIilnPvw", valued: "ABCe", long: long("cached untracked line-number ignore-case") },
  "ls-files": { short: "cdmosz", long: long("cached others modified deleted exclude-standard") },
  "ls-tree": { short: "dlrt", long: long("name-only") },
  "rev-parse": { long: long("abbrev-ref short verify show-toplevel git-dir is-inside-work-tree") },
  "merge-base": { long: long("is-ancestor") },
  describe: { long: long("tags always") },
  branch: { short: "arv", long: long("all remotes list show-current"), operands: noOperands },
  tag: { short: "l", long: long("list"), operands: noOperands },
  remote: { short: "v", operands: noOperands },
};

/** This is a list of known commands, not a sandbox: whatever is not on it is refused. */
export function whyNotReadOnly({ parts, redirects, doubts, plain }: Script): string | undefined {
  if (doubts[0]) return doubts[0];
  if (redirects.some(({ access }) => access === "write")) return "it redirects to a file";
  if (!plain) return "it is more than plain commands and pipelines";
  const programs = parts.map((part) => part.words[0]?.value);
  // A folder of the project can pose as a repository, whose configuration names programs to run.
  if (programs.includes("cd") && programs.includes("git")) return "git runs only in the working folder";
  return parts.map((part) => whyNot(part.words)).find(Boolean);
}

function whyNot([first, ...rest]: Word[]): string | undefined {
  const program = first?.value ?? "";
  if (ALWAYS.has(program)) return undefined;
  const [subcommand, ...gitArgs] = rest.slice(rest[0]?.value === "--no-pager" ? 1 : 0);
  const [table, key, args] = program === "git" ? [GIT, subcommand?.value ?? "", gitArgs] : [PROGRAMS, program, rest];
  const name = program === "git" ? `git ${key}` : program;
  const known = Object.hasOwn(table, key) ? table[key] : undefined;
  if (!known) return `${name} is not one`;

  const operands: Word[] = [];
  const end = args.findIndex(({ value }) => value === "--");
  for (const [i, word] of args.entries()) {
    const { text, value = "", glob } = word;
    // A file's name could pass for a flag.
    if (glob && !/^[\w./~]/.test(value)) return `${name} may not be given ${text} unquoted`;
    if (!/^-./.test(value) || (end >= 0 && i > end)) operands.push(word);
    if (/^-./.test(value) && !isKnownFlag(value, known)) return `${text} is not a known flag of ${name}`;
  }
  return known.operands?.(operands) === false ? `${name} may change something with these arguments` : undefined;
}

function isKnownFlag(flag: string, { short = "", valued = "", long: names }: Known): boolean {
  if (/^-(-|\d+)$/.test(flag) || words(names).includes(flag.replace(/=.*/s, ""))) return true;
  const other = flag
    .slice(1)
    .split("")
    .find((letter) => !short.includes(letter));
  return other === undefined || valued.includes(other);
}

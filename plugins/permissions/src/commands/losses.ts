import { basename, dirname } from "node:path";
import { isWithin } from "../places/paths.ts";
import type { Site } from "../places/site.ts";
import type { Word } from "./script.ts";
import { gitWords, hasFlag, operandsOf, programOf, valuesOf } from "./words.ts";

const REMOTE = "it can overwrite or delete the remote's history";
const UNCOMMITTED = "it throws away work that was never committed";
const HISTORY = "it destroys history that git could otherwise bring back";

/** By program, the words that make it publish. */
const PUBLISHING: [programs: RegExp, words: RegExp][] = [
  [/^(npm|pnpm|yarn|bun|lerna|changeset|deno|jsr|vsce)$/, /^(publish|unpublish|deprecate)$/],
  [/^(cargo|poetry|uv|hatch|flit|pdm|dart|flutter)$/, /^(publish|yank)$/],
  [/^twine$/, /^upload$/],
  [/^(gem|docker|podman|helm|nuget|dotnet)$/, /^(push|yank|--push)$/],
  [/^(mvnw?|gradlew?)$/, /^(deploy|release:perform|publish)$/],
];

/** Why a command destroys work beyond recall, if it does. `isFolder` is given words that lead each from the last. */
export function lossOf(words: readonly Word[], isFolder?: (steps: Word[]) => boolean): string | undefined {
  const program = programOf(words);
  if (program === "git") {
    const own = gitWords(words);
    const moves = words.slice(0, -own.length).filter((_, i) => words[i - 1]?.value === "-C");
    return gitLoss(own, (path) => isFolder?.([...moves, path]) ?? false);
  }
  const args = valuesOf(words.slice(1));
  const publishes =
    program === "gh"
      ? /^(release (create|upload|delete)|repo delete)\b/.test(args.join(" "))
      : PUBLISHING.some(([name, word]) => name.test(program) && ownArguments(args).some((arg) => word.test(arg)));
  return publishes && !args.includes("--dry-run") ? "what is published cannot be taken back" : undefined;
}

/** In `cargo test publish`, the last word is not cargo's. */
function ownArguments(args: string[]): string[] {
  const end = args.findIndex((arg) => /^(--|run|test|add|exec|view|info|help)$/.test(arg));
  return end < 0 ? args : args.slice(0, end);
}

function gitLoss([subcommand, ...args]: Word[], isFolder: (path: Word) => boolean): string | undefined {
  const has = (...flags: string[]): boolean => hasFlag(args, ...flags);
  const operands = valuesOf(operandsOf(args));
  const everything = operands.some((path) => /^(\.\.?\/?|\*|:\/)$/.test(path));
  const end = args.findIndex(({ value }) => value === "--");
  const paths = end < 0 ? operandsOf(args) : args.slice(end + 1);
  const many = (): boolean => everything || paths.some((path) => path.value?.includes("*") || isFolder(path));
  const loses = (condition: boolean, loss: string): string | undefined => (condition ? loss : undefined);
  switch (subcommand?.value) {
    case "push": {
      const forced = has("-f", "-d", "--force", "--force-with-lease", "--mirror", "--delete", "--prune");
      return loses((forced || operands.some((ref) => /^[+:]./.test(ref))) && !has("-n", "--dry-run"), REMOTE);
    }
    case "clean":
      return loses(!has("-n", "--dry-run"), "it deletes files that git has no copy of");
    case "reset":
      return loses(has("--hard"), UNCOMMITTED);
    case "checkout":
      return loses(has("-f", "--force") || (!has("-b", "-B", "--orphan") && many()), UNCOMMITTED);
    case "switch":
      return loses(has("-f", "--force", "--discard-changes"), UNCOMMITTED);
    case "restore":
      return loses((!has("-S", "--staged") || has("-W", "--worktree")) && many(), UNCOMMITTED);
    case "stash":
      return loses(operands[0] === "drop" || operands[0] === "clear", UNCOMMITTED);
    case "worktree":
      return loses(operands[0] === "remove" && has("-f", "--force"), UNCOMMITTED);
    case "reflog":
      return loses(operands[0] === "expire" || operands[0] === "delete", HISTORY);
    case "gc":
      return loses(has("--prune"), HISTORY);
    default:
      return loses(/^(prune|filter-branch|filter-repo)$/.test(subcommand?.value ?? ""), HISTORY);
  }
}

/** The same for removing files. `locate` gives the absolute path that a word names, with its wildcards. */
export function removalOf(words: readonly Word[], site: Site, locate: (word: Word) => string): string | undefined {
  const [program, args] = [programOf(words), words.slice(1)];
  if (!/^(rm|shred|find|mv)$/.test(program)) return undefined;
  const operands = operandsOf(args).filter(({ value }) => value);
  const named = program === "find" ? operands.filter((_, i) => i === 0 && isBareDelete(args)) : operands;
  for (const word of program === "mv" ? named.slice(0, -1) : named) {
    const path = locate(word);
    if (/[\\/]\.git([\\/](objects|refs|\*))?$/.test(path)) return "it removes the repository's history";
    const all = word.glob && /^\.?(\*|\[.*\]\*|\?+\*|g\w*\*)$/.test(basename(path));
    const recursive = program === "find" || hasFlag(args, "-r", "-R", "--recursive");
    const holds = (folder: string): boolean => isWithin(folder, all ? dirname(path) : path);
    if (recursive && holds(site.top)) return "it removes the whole workspace";
    if (recursive && holds(site.userHome)) return "it removes the user's home";
  }
  return undefined;
}

/** With no test of a name, age or size, `find` deletes all that it is given. */
const isBareDelete = (args: Word[]): boolean =>
  valuesOf(args).includes("-delete") &&
  !valuesOf(args).some((arg) => /^-(i?name|i?path|i?regex|empty|size|newer|.(time|min))$/.test(arg));

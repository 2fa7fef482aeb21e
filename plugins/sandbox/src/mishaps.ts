// What git leaves half done in the sandbox, where running the same command outside is the wrong remedy.
import { join } from "node:path";
import type { Confinement } from "@pie/permissions";
import { isVacant } from "./linux/placeholders.ts";
import { isWithin } from "./paths.ts";

const UNSTAGEABLE = /^error: (.+): (?:can only add regular files|unsupported file type)/gm;
const NOT_REPLACED = /^error: unable to (?:unlink old|create file) '?(.+?)'?: (?:Read-only file|Device or resource)/gm;
const NOT_REMOVED = /^warning: unable to unlink '(.+)': (?:Read-only file|Device or resource)/gm;
const CONFIG_REFUSED = /could not write config file .*: (Read-only file|Device or resource)/;
const BRANCH_WORK = /set up to track|unable to write upstream branch|update of config-file failed/i;
const STAND_IN_KEPT = /^warning: failed to remove (.+)\/\.gitignore: Read-only file/gm;

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** git names files from the top of the repository. */
function named(pattern: RegExp, output: string, places: string[], root: string): string[] {
  const files = new Set([...output.matchAll(pattern)].map(([, file = ""]) => file));
  return [...files].filter((file) => places.some((place) => isWithin(join(root, file), place)));
}

export function unstageable(output: string, { hidden }: Confinement, root: string): string | undefined {
  const files = named(UNSTAGEABLE, output, hidden, root);
  if (files.length === 0) return undefined;
  const others = files.map((file) => quoted(`:/!${file}`)).join(" ");
  return `${files.join(", ")} is hidden from commands, so git cannot read it and takes it for changed. Leave it as it is: name the files you mean, or end the git command with -- ${others}`;
}

export function stale(output: string, { readOnly }: Confinement, root: string): string | undefined {
  const old = named(NOT_REPLACED, output, readOnly, root);
  const left = named(NOT_REMOVED, output, readOnly, root);
  if (old.length + left.length === 0) return undefined;
  const run = (verb: string, files: string[]): string[] =>
    files.length > 0 ? [`git ${verb} -- ${files.map((file) => quoted(`:/${file}`)).join(" ")}`] : [];
  const command = [...run("restore", old), ...run("clean -f", left)].join(" && ");
  return `git could not update the read-only ${[...old, ...left].join(", ")}, and may have done all else. A commit now could bring the stale content back. First ask the user with ${callOutside(command)}`;
}

export function placeholderKept(output: string, { readOnly }: Confinement, root: string): string | undefined {
  const [folder] = named(STAND_IN_KEPT, output, readOnly, root).filter((name) => isVacant(join(root, name)));
  if (!folder) return undefined;
  return `${folder} is the sandbox's placeholder and stays; git removed all else. After git stash -a, the stash is saved but tracked files were not reset. Use stash -u, or clean -e ${quoted(folder)}.`;
}

export function configOnly(output: string): string | undefined {
  if (!CONFIG_REFUSED.test(output) || !BRANCH_WORK.test(output)) return undefined;
  return "Only git's write to its read-only config failed. The rest of that git command took effect, so do not repeat it. No upstream was recorded, whatever git said: if one is needed, ask for `git branch -u UPSTREAM BRANCH` with run_outside.";
}

export const callOutside = (command: string): string =>
  `use_tool ${JSON.stringify({ name: "run_outside", args: { command } })}`;

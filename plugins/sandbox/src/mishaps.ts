// What git leaves half done in the sandbox, where running the same command outside is the wrong remedy.
import { join } from "node:path";
import type { Confinement } from "@pie/permissions";
import { isWithin } from "./paths.ts";

const UNSTAGEABLE = /^error: (.+): (?:can only add regular files|unsupported file type)/gm;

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

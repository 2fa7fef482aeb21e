import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { harmlessContent } from "../git.ts";
import { statOf } from "../paths.ts";

/** The sticky bit tells a placeholder from the user's own file, also to another pie. */
export const STICKY = 0o1000;

// Its arguments come in pairs: a path, and how a table of mounts spells it. Removing a mount point would lift the mount
// in every sandbox, so one that is in use stays for the last of them. Unless a line came first, pie was killed, and its
// sandbox needs a moment to follow.
const JANITOR = `
read -r _ || sleep 0.3
used=$(grep -hsF "$(while [ $# -gt 0 ]; do printf '%s\\n' "$2"; shift 2; done)" /proc/[0-9]*/mountinfo)
while [ $# -gt 0 ]; do
  case $used in *"$2"*) ;; *)
    if [ -h "$1" ] || [ ! -k "$1" ]; then :
    elif [ -d "$1" ]; then rmdir "$1" || chmod -t "$1"
    elif read -r line < "$1"; [ "\${line:-.}" = . ]; then rm -f "$1"; fi
  esac
  shift 2
done`;

/** Only what exists can be mounted on. git shows neither an empty folder nor a file in its own. */
export function holdPlace(path: string): void {
  if (statOf(path)) return;
  const content = harmlessContent(path);
  try {
    if (content === undefined) mkdirSync(path, 0o755 | STICKY);
    else writeFileSync(path, content, { flag: "wx", mode: 0o644 | STICKY });
  } catch (error) {
    // Another pie has made it, or else commands could not make it either.
    if (!/^(EEXIST|EROFS|ENOENT)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

export const isPlaceholder = (path: string): boolean => ((statOf(path)?.mode ?? 0) & STICKY) !== 0;

/** A placeholder among the project's files, which `git clean` would try to remove. */
export function isVacant(path: string): boolean {
  try {
    return isPlaceholder(path) && !/\/\.git($|\/)/.test(path) && readdirSync(path).length === 0;
  } catch {
    return false;
  }
}

/** Returns what removes those of the paths that are placeholders. If pie is killed, that happens by itself. */
export function removeLater(paths: string[]): () => Promise<unknown> {
  const held = paths.filter(isPlaceholder);
  if (held.length === 0) return () => Promise.resolve();
  const args = held.flatMap((path) => [path, ` ${path.replace(/[ \t\n\\]/g, octal)} `]);
  const janitor = spawn("/bin/sh", ["-c", JANITOR, "pie-janitor", ...args], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const done = new Promise((resolve) => janitor.once("exit", resolve).once("error", resolve));
  janitor.stdin.on("error", () => {});
  return () => {
    janitor.stdin.end("\n");
    return done;
  };
}

const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;

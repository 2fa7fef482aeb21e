import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve, win32 } from "node:path";
import { type Pie, PieError } from "@pie/kernel";
import type { ProcessSpec } from "./exec/types.ts";
import { powerShellArgs } from "./powershell.ts";
import { Settings } from "./settings.ts";

const WINDOWS = process.platform === "win32";
const DEFAULTS = WINDOWS ? ["pwsh", "powershell"] : ["bash", "/bin/bash", "/bin/sh"];

/** "bash", "zsh", "PowerShell", "cmd" and so on. */
export function shellName(program: string): string {
  const name = win32.basename(program.toLowerCase(), ".exe");
  return /^(pwsh|powershell)/.test(name) ? "PowerShell" : name;
}

/** How to run the command in the user's shell. */
export function inShell(pie: Pie, command: string): ProcessSpec {
  const program = findShell(pie);
  switch (shellName(program)) {
    case "PowerShell":
      return { program, args: powerShellArgs(command) };
    case "cmd":
      if (command.trim().includes("\n")) throw new PieError("invalid", "cmd runs only one line. Join them with &&.");
      return { program, args: ["/d", "/s", "/c", `"chcp 65001 >nul & ${command.trim()}"`], verbatimArgs: true };
    default:
      // A leading sign would make the command one of the shell's own options.
      return { program, args: ["-c", command.replace(/^[-+]/, " $&")] };
  }
}

function findShell(pie: Pie): string {
  const { program } = pie.settings(Settings);
  const names = program ? [program] : DEFAULTS;
  for (const name of names) {
    const found = placesFor(name, pie).find(isExecutable);
    if (found) return found;
  }
  throw new PieError("no_shell", `The shell ${names.join(" or ")} was not found.`, {
    hint: "Install it, or set shell.program in settings.json.",
  });
}

function placesFor(name: string, { cwd, env }: Pie): string[] {
  const file = WINDOWS && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  if (/[\\/]/.test(file)) return [resolve(cwd, file)];
  // A relative entry would let a project supply the shell.
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, file));
}

function isExecutable(path: string): boolean {
  // Most places have no such file, and an exception for each would be slow.
  if (!existsSync(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

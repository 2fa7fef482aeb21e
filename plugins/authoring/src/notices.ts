import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PackageJson } from "./package.ts";

function licencesIn(folder: string): string[] {
  const files = readdirSync(folder, { withFileTypes: true }).filter((file) => file.isFile());
  const names = files.map(({ name }) => name).filter((name) => /^(licen[cs]e|notice)/i.test(name));
  return names.sort().map((name) => readFileSync(join(folder, name), "utf8").trim());
}

/** Writes NOTICES.md: the package's own licence, then that of each package that one of the files came from. */
export function writeNotices({ folder, out }: { folder: string; out: string }, files: string[]): void {
  const packages = files.flatMap((file) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set(packages)].sort().flatMap((dependency) => {
    const { name, version, license }: PackageJson = JSON.parse(readFileSync(join(dependency, "package.json"), "utf8"));
    return [`## ${name} ${version} (${license ?? "no licence stated"})`, ...licencesIn(dependency)];
  });
  writeFileSync(join(out, "NOTICES.md"), `${["# Licences", ...licencesIn(folder), ...notices].join("\n\n")}\n`);
}

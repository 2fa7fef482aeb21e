import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readPackage } from "./bundle.ts";

/** Writes `dist/NOTICES.md`: pie's licence, then that of each package with code in the bundle. */
export function writeNotices(folder: string, bundledFiles: string[], ownLicense: string): void {
  const packages = bundledFiles.flatMap((file) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set(packages)].sort().map((dependency) => {
    const { name, version, license } = readPackage(dependency);
    const files = readdirSync(dependency).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => readFileSync(join(dependency, file), "utf8").trim());
    return [`## ${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  writeFileSync(join(folder, "dist/NOTICES.md"), `${["# Licences", ownLicense.trim(), ...notices].join("\n\n")}\n`);
}

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/**
 * For `test.skipIf(missing("git", "git"))`: says so when a system program is not on PATH, naming the package that has
 * it. Under CI it throws instead, so that nothing is skipped there.
 */
export function missing(program: string, systemPackage: string): boolean {
  const names = [program, `${program}.exe`];
  const folders = (process.env.PATH ?? "").split(delimiter);
  if (folders.some((folder) => names.some((name) => existsSync(join(folder, name))))) return false;
  const message = `${program} is not installed; it is in the package "${systemPackage}".`;
  if (process.env.CI) throw new Error(message);
  process.stderr.write(`Skipping tests: ${message}\n`);
  return true;
}

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { sep } from "node:path";

/** macOS and Windows take names that differ only in case for the same file. */
export const fold: (path: string) => string = process.platform === "linux" ? String : (path) => path.toLowerCase();

/** Whether the path is the folder or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  if (!fold(path).startsWith(fold(folder))) return false;
  return path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep);
}

/** For pie's own lists of places, most of which do not exist: an exception for each would be slow. */
export const realIfPresent = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** Empty for anything but a readable file: opening a FIFO that a command left would block for ever. */
export function textIn(path: string): string {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

export function entriesOf(folder: string): { name: string; isDirectory(): boolean }[] {
  try {
    return existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  } catch {
    return [];
  }
}

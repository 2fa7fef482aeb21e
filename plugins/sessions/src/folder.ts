import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, sep } from "node:path";
import type { Surroundings } from "@pie/kernel";

const SUFFIX = ".jsonl";

/** A conversation's file. Its name is its id, whatever its header says, so a copy is a conversation of its own. */
export interface Stored {
  id: string;
  path: string;
  /** When it was last written to. */
  time: number;
}

export const idOf = (path: string): string => basename(path, SUFFIX);
export const pathFor = (folder: string, id: string): string => join(folder, id + SUFFIX);

/** Where the conversations of one working directory are kept: its last few letters, and a hash of them all. */
export function folderFor({ home, cwd }: Surroundings): string {
  // FNV-1a, since node:crypto takes longer to load than the rest of this plugin to run.
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(cwd)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  const readable = cwd
    .replace(/[^\w]+/g, "-")
    .slice(-60)
    .replace(/^-/, "");
  return join(home, "sessions", `${readable}-${hash.toString(36)}`);
}

/** Sorts by time, such as 20270102-145219-k3x9f2. */
export function newId(): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${time}-${Math.random().toString(36).slice(2, 8)}`;
}

/** Those of every working directory, with this one's first. */
export function allFolders(place: Surroundings): string[] {
  const root = join(place.home, "sessions");
  const inside = namesIn(root).flatMap((name) => (name.endsWith(SUFFIX) ? [] : join(root, name)));
  return [...new Set([folderFor(place), root, ...inside])];
}

export const newestFirst = (a: Omit<Stored, "id">, b: Omit<Stored, "id">): number =>
  b.time - a.time || (a.path < b.path ? 1 : a.path > b.path ? -1 : 0);

/** Newest first. No file is opened. */
export function storedIn(folders: string[]): Stored[] {
  const stored: Stored[] = [];
  const lenient = { throwIfNoEntry: false };
  for (const folder of folders) {
    for (const name of namesIn(folder)) {
      // `join` would take a third of the time, among thousands.
      const path = folder + sep + name;
      const stats = name.endsWith(SUFFIX) ? statSync(path, lenient) : undefined;
      if (stats?.isFile()) stored.push({ id: name.slice(0, -SUFFIX.length), path, time: stats.mtimeMs });
    }
  }
  return stored.sort(newestFirst);
}

export const findById = (place: Surroundings, id: string): string | undefined =>
  allFolders(place)
    .map((folder) => pathFor(folder, id))
    .find((path) => existsSync(path));

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (/^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, sep } from "node:path";
import type { Surroundings } from "@pie/kernel";

const SUFFIX = ".jsonl";

/** A conversation's file. Its name is its id, whatever its header says, so a copy is a conversation of its own. */
export class Stored {
  readonly folder: string;
  readonly file: string;
  /** When it was last written to. */
  readonly time: number;

  constructor(folder: string, file: string, time: number) {
    this.folder = folder;
    this.file = file;
    this.time = time;
  }

  // Made on demand: keeping thousands of these costs more in garbage collection than reading their folder does.
  get id(): string {
    return this.file.slice(0, -SUFFIX.length);
  }

  get path(): string {
    return join(this.folder, this.file);
  }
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

const falling = (a: string, b: string): number => (a === b ? 0 : a < b ? 1 : -1);
/** A folder's name ends in its hash. */
export const markOf = ({ folder }: Stored): string => folder.slice(-5);

export const newestFirst = (a: Stored, b: Stored): number =>
  b.time - a.time || falling(a.file, b.file) || falling(markOf(a), markOf(b));

/** Newest first. No file is opened. */
export function storedIn(folders: string[]): Stored[] {
  const stored: Stored[] = [];
  const lenient = { throwIfNoEntry: false };
  for (const folder of folders) {
    for (const name of namesIn(folder)) {
      const stats = name.endsWith(SUFFIX) ? statSync(folder + sep + name, lenient) : undefined;
      if (stats?.isFile()) stored.push(new Stored(folder, name, stats.mtimeMs));
    }
  }
  return stored.sort(newestFirst);
}

export const findById = (place: Surroundings, id: string): string | undefined =>
  allFolders(place)
    .map((folder) => pathFor(folder, id))
    .find((path) => existsSync(path));

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (/^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}

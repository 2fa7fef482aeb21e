import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Surroundings } from "@pie/kernel";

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

/** The conversation that was last written to. */
export function findLatest(folder: string): string | undefined {
  const paths = namesIn(folder).flatMap((name) => (name.endsWith(".jsonl") ? join(folder, name) : []));
  const dated = paths.map((path) => ({ path, time: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  return dated.sort((a, b) => b.time - a.time)[0]?.path;
}

/** Looks among this directory's conversations first, then among all. */
export function findById(place: Surroundings, id: string): string | undefined {
  const all = join(place.home, "sessions");
  const folders = [folderFor(place), ...namesIn(all).map((name) => join(all, name))];
  return folders.map((folder) => join(folder, `${id}.jsonl`)).find((path) => existsSync(path));
}

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

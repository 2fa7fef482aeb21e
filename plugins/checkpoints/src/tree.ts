import { sep } from "node:path";
import { isWithin } from "./disk.ts";
import type { Change } from "./vault.ts";
import { isUnkept, type State, type Version, versionOf } from "./version.ts";

/** One folder of a snapshot. Lists are joined with "/", which no name holds, because one string parses far faster. */
export interface Folder {
  mode: number;
  /** While the folder has this stamp, its names are the same. A stamp of 0 matches nothing. */
  stamp: number;
  /** Its files and links, with a stamp and a version for each. */
  names: string;
  stamps: number[];
  versions: string;
  /** By these a file is known after a move. */
  inodes?: string;
  folders: [name: string, Folder][];
  /** What is there but left out: ignored, closed to us, or neither file, link nor folder. */
  skipped: string[];
  /** The ignore rules that start here. */
  rules?: string;
  /** The stamp of its git index, if it is a repository. */
  index?: number;
}

export interface Tree {
  root: string;
  top: Folder;
  /** The git objects that some of its content was left in. */
  lender?: string;
}

export const EMPTY: Folder = { mode: 0, stamp: 0, names: "", stamps: [], versions: "", folders: [], skipped: [] };

export const split = (list = ""): string[] => (list ? list.split("/") : []);

export function filesOf(folder?: Folder): Map<string, Version> {
  const versions = split(folder?.versions);
  return new Map(split(folder?.names).map((name, i) => [name, versions[i] ?? ""]));
}

/** What the snapshot has at a path; undefined if it did not look there. */
export function stateIn({ root, top }: Tree, path: string): State | undefined {
  if (path === root || !isWithin(root, path)) return undefined;
  const names = path.slice(root.length + 1).split(sep);
  let folder = top;
  for (const [depth, name] of names.entries()) {
    if (folder.skipped.includes(name)) return undefined;
    const inner = folder.folders.find(([known]) => known === name)?.[1];
    if (!inner) return (depth === names.length - 1 && filesOf(folder).get(name)) || null;
    folder = inner;
  }
  return versionOf(folder.mode);
}

export interface Differences {
  changes: Change[];
  /** The inode that each kept file had, in the folders whose files differ. */
  inodes: Map<string, number>;
}

/** Adds what differs within a folder to `found`. */
export function compare(path: string, old: Folder | undefined, now: Folder | undefined, found: Differences): void {
  const [oldFolders, newFolders] = [new Map(old?.folders), new Map(now?.folders)];
  const sameFiles = old?.names === now?.names && old?.versions === now?.versions;
  const [before, after] = [filesOf(sameFiles ? undefined : old), filesOf(sameFiles ? undefined : now)];
  const inodes = split(sameFiles ? "" : old?.inodes);
  for (const [i, [name, version]] of [...before].entries())
    if (inodes[i] && !isUnkept(version)) found.inodes.set(path + sep + name, Number(inodes[i]));
  for (const [name, { mode }] of oldFolders) before.set(name, versionOf(mode));
  for (const [name, { mode }] of newFolders) after.set(name, versionOf(mode));
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const change = { path: path + sep + name, before: before.get(name) ?? null, after: after.get(name) ?? null };
    if (change.before !== change.after) found.changes.push(change);
    const [was, is] = [oldFolders.get(name), newFolders.get(name)];
    if (was !== is) compare(change.path, was, is, found);
  }
}

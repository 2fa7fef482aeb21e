import type { Stats } from "node:fs";
import { sep } from "node:path";
import { PieError } from "@pie/kernel";
import { isRepository } from "@pie/kernel/node";
import { ifReadable, namesIn, statsOf } from "./disk.ts";
import { isIgnored, type Rules, USUALLY_IGNORED } from "./ignored.ts";
import { Repository, readText } from "./repository.ts";
import { EMPTY, type Folder, filesOf, split } from "./tree.ts";
import { idsOf, stampOf, type Version } from "./version.ts";

export interface WalkOptions {
  /** pie's own folder, which is never part of a workspace. */
  home: string;
  /** The user's ignore rules for every repository. */
  excludes: string;
  maxFiles: number;
  /**
   * This is the look after a run. What the earlier one left out stays out and what it had stays in, or a run that
   * deleted a .gitignore would seem to have created every ignored file.
   */
  closing: boolean;
  /** Whether content that an earlier snapshot named can still be had; absent if it all can. */
  available?: (id: string) => boolean;
}

/** A file whose version is still to be put into `versions[at]`. */
export interface Unread {
  path: string;
  mode: number;
  size: number;
  stamp: number;
  versions: Version[];
  at: number;
}

/** What holds for a folder from those above it. With `stale`, earlier decisions on what to ignore are void. */
type Above = { rules?: Rules; repository?: Repository; stale?: boolean; retracked?: boolean };

/** Finds what changed since an earlier snapshot from stamps alone, and lists no folder whose stamp is the same. */
export class Walk {
  readonly unread: Unread[] = [];
  /** Whether anything differs from the earlier snapshot. */
  changed = false;
  readonly #options: WalkOptions;
  readonly #started = Date.now();
  readonly #unjoined: [Folder, Version[]][] = [];
  #count = 0;

  constructor(options: WalkOptions) {
    this.#options = options;
  }

  /** Yields after each folder. Gives nothing for a folder that cannot be listed. */
  *folder(path: string, stats: Stats, old: Folder | undefined, above?: Above): Generator<void, Folder | undefined> {
    const oldFiles = split(old?.names);
    const oldFolders = new Map(old?.folders);
    const sameNames = old?.stamp === stampOf(stats);
    const names = sameNames ? oldFiles.concat([...oldFolders.keys()], old.skipped) : ifReadable(() => namesIn(path));
    if (!names) return this.#options.closing ? old : undefined;
    this.#count += names.length;
    if (this.#count > this.#options.maxFiles) throw tooMany(this.#options.maxFiles);

    const { here, rules, index } = this.#rulesFor(path, names, old, above);
    const folder: Folder = {
      ...EMPTY,
      mode: stats.mode,
      stamp: this.#trusted(stats),
      folders: [],
      skipped: [],
      rules,
      index,
    };
    // Nearly every folder is as it was, and then its lists are taken over whole.
    const sameFiles =
      sameNames && !here.stale && untouched(path, oldFiles, old.stamps) && this.#available(old.versions);
    const wasFile = new Set(sameFiles ? [] : oldFiles);
    const wasSkipped = new Set(old?.skipped);
    const files = new Map<string, Stats>();
    for (const name of sameFiles ? names.slice(oldFiles.length) : names) {
      const child = path + sep + name;
      const found = statsOf(child);
      const before = wasFile.has(name) || oldFolders.has(name) ? "in" : wasSkipped.has(name) ? "out" : undefined;
      if (!found || !this.#covers(child, name, found, before, here)) folder.skipped.push(name);
      else if (!found.isDirectory()) files.set(name, found);
      else {
        const inner = yield* this.folder(child, found, oldFolders.get(name), here);
        if (inner) folder.folders.push([name, inner]);
        else folder.skipped.push(name);
      }
    }
    // An ignored file can become tracked while its folder stays the same.
    if (sameFiles && files.size > 0) return yield* this.folder(path, stats, { ...old, stamp: 0 }, above);
    if (sameFiles)
      Object.assign(folder, { names: old.names, stamps: old.stamps, versions: old.versions, inodes: old.inodes });
    else this.#list(path, folder, files, old);
    this.changed ||= !sameFiles || folder.skipped.length !== old.skipped.length || index !== old.index;
    yield;
    return folder;
  }

  /** Call it once every unread file has its version. */
  finish(): void {
    for (const [folder, versions] of this.#unjoined) folder.versions = versions.join("/");
  }

  /** Gives the folder its files, each with its earlier version if that still holds. */
  #list(path: string, folder: Folder, files: Map<string, Stats>, old?: Folder): void {
    const earlier = new Map([...filesOf(old)].map(([name, version], i) => [name, { version, stamp: old?.stamps[i] }]));
    const versions: Version[] = [];
    for (const [name, stats] of files) {
      const [known, stamp] = [earlier.get(name), stampOf(stats)];
      const holds = known?.stamp === stamp && this.#available(known.version);
      const at = versions.push(holds ? known.version : "") - 1;
      if (!holds)
        this.unread.push({ path: path + sep + name, mode: stats.mode, size: stats.size, stamp, versions, at });
    }
    folder.names = [...files.keys()].join("/");
    folder.inodes = [...files.values()].map(({ ino }) => ino).join("/");
    folder.stamps = [...files.values()].map((stats) => this.#trusted(stats));
    this.#unjoined.push([folder, versions]);
  }

  #available(versions: string): boolean {
    const { available } = this.#options;
    return !available || idsOf(split(versions)).every(available);
  }

  #rulesFor(
    path: string,
    names: string[],
    old?: Folder,
    above?: Above,
  ): { here: Above } & Pick<Folder, "rules" | "index"> {
    const own = names.includes(".gitignore") ? readText(`${path + sep}.gitignore`) : "";
    const repository = names.includes(".git") && isRepository(path) ? new Repository(path) : undefined;
    const standing = repository ? `${this.#options.excludes}\n${repository.excludes}\n` : above ? "" : USUALLY_IGNORED;
    const text = standing + own || undefined;
    const inherited = repository ? { repository, retracked: repository.stamp !== old?.index } : above;
    const rules = text ? { folder: path, text, above: repository ? undefined : above?.rules } : above?.rules;
    return {
      here: { ...inherited, rules, stale: above?.stale || text !== old?.rules },
      rules: text,
      index: repository?.stamp,
    };
  }

  #covers(path: string, name: string, stats: Stats, before: "in" | "out" | undefined, here: Above): boolean {
    const isFolder = stats.isDirectory();
    if (name === ".git" || path === this.#options.home) return false;
    if (isFolder && isPlaceholder(path, stats)) return false;
    if (!isFolder && !stats.isFile() && !stats.isSymbolicLink()) return false;
    if (before && this.#options.closing) return before === "in";
    if (before === "in" && !here.stale) return true;
    if (!isIgnored(path, isFolder, here.rules)) return true;
    // Reading a large index is slow, so it is not asked again what it has answered.
    return (before !== "out" || here.retracked === true) && here.repository?.tracks(path) === true;
  }

  /** A file changed within one tick of the disk's clock could change again and keep its stamp. */
  #trusted(stats: Stats): number {
    const tick = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
    return stats.ctimeMs + tick < this.#started ? stampOf(stats) : 0;
  }
}

/** The sandbox mounts on empty folders that come and go with it. They are sticky, but unlike a /tmp not open to all. */
const isPlaceholder = (folder: string, { mode }: Stats): boolean =>
  (mode & 0o1022) === 0o1000 && ifReadable(() => namesIn(folder))?.length === 0;

function untouched(folder: string, names: string[], stamps: number[]): boolean {
  const prefix = folder + sep;
  for (let i = 0; i < names.length; i++) {
    const stats = statsOf(prefix + names[i]);
    if (!stats || stampOf(stats) !== stamps[i]) return false;
  }
  return true;
}

const tooMany = (limit: number): PieError =>
  new PieError("too_many_files", `the workspace has more than ${limit} files that are not ignored`);

import type { Stats } from "node:fs";
import { sep } from "node:path";
import { PieError } from "@pie/kernel";
import { ifReadable, namesIn, statsOf } from "./disk.ts";
import { isIgnored, type Rules, USUALLY_IGNORED } from "./ignored.ts";
import { Repository, readText } from "./repository.ts";
import { type Folder, split } from "./tree.ts";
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

/** A file whose version is still to be filled in. */
export interface Unread {
  path: string;
  stats: Stats;
  settle: (version: Version) => void;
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
    const { closing, available } = this.#options;
    const oldNames = split(old?.names);
    const known = [...oldNames, ...(old?.folders.map(([name]) => name) ?? [])];
    const sameNames = old?.stamp === stampOf(stats);
    const names = sameNames ? [...known, ...old.skipped] : ifReadable(() => namesIn(path));
    if (!names) return closing ? old : undefined;
    this.#count += names.length;
    if (this.#count > this.#options.maxFiles) throw tooMany(this.#options.maxFiles);

    const { here, ...marks } = this.#rulesFor(path, names, old, above);
    const stamp = this.#trusted(stats);
    const folder: Folder = {
      mode: stats.mode,
      stamp,
      names: "",
      stamps: [],
      versions: "",
      folders: [],
      skipped: [],
      ...marks,
    };
    const positions = sameNames ? undefined : new Map(known.map((name, i) => [name, i]));
    const wasSkipped = new Set(old?.skipped);
    const oldVersions = available && split(old?.versions);
    const files: string[] = [];
    /** For each file, where the earlier snapshot has its version, or else what is needed to read it. */
    const sources: (number | Omit<Unread, "settle">)[] = [];

    for (let i = 0; i < names.length; i++) {
      const name = names[i] as string;
      const child = path + sep + name;
      const found = statsOf(child);
      const position = positions ? (positions.get(name) ?? known.length) : i;
      const before = position < known.length ? "in" : wasSkipped.has(name) ? "out" : undefined;
      if (!found || !this.#covers(child, name, found, before, here)) folder.skipped.push(name);
      else if (found.isDirectory()) {
        const inner = yield* this.folder(child, found, old?.folders[position - oldNames.length]?.[1], here);
        if (inner) folder.folders.push([name, inner]);
        else folder.skipped.push(name);
      } else {
        const same = old?.stamps[position] === stampOf(found);
        const usable = same && (!available || idsOf([oldVersions?.[position] ?? null]).every(available));
        files.push(name);
        folder.stamps.push(this.#trusted(found));
        sources.push(usable ? position : { path: child, stats: found });
      }
    }

    if (old && files.length === oldNames.length && sources.every((source, i) => source === i)) {
      [folder.names, folder.versions] = [old.names, old.versions];
    } else this.#relist(folder, files, sources, split(old?.versions));
    this.changed ||= !sameNames || folder.skipped.length !== old.skipped.length;
    this.changed ||= marks.rules !== old?.rules || marks.index !== old?.index;
    yield;
    return folder;
  }

  /** Call it once every unread file is settled. */
  finish(): void {
    for (const [folder, versions] of this.#unjoined) folder.versions = versions.join("/");
  }

  #relist(folder: Folder, files: string[], sources: (number | Omit<Unread, "settle">)[], earlier: Version[]): void {
    const versions = sources.map((source, i): Version => {
      if (typeof source === "number") return earlier[source] ?? "";
      this.unread.push({ ...source, settle: (version) => void (versions[i] = version) });
      return "";
    });
    folder.names = files.join("/");
    this.#unjoined.push([folder, versions]);
    this.changed = true;
  }

  #rulesFor(
    path: string,
    names: string[],
    old?: Folder,
    above?: Above,
  ): { here: Above } & Pick<Folder, "rules" | "index"> {
    const own = names.includes(".gitignore") ? readText(`${path + sep}.gitignore`) : "";
    const repository = names.includes(".git") ? new Repository(path) : undefined;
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

const tooMany = (limit: number): PieError =>
  new PieError("too_many_files", `the workspace has more than ${limit} files that are not ignored`);

import { dirname, join, resolve, sep } from "node:path";
import { readPlain, statsOf } from "./disk.ts";
import { MB } from "./settings.ts";
import { stampOf } from "./version.ts";

/** Each tracked file and every folder above one, and the ids of their content. */
type Index = { paths: Set<string>; ids: Set<string> };

export const readText = (path: string): string => readPlain(path, MB)?.toString() ?? "";

/** A git repository, as far as reading its files tells. Nothing of it is run, locked or written. */
export class Repository {
  readonly objects: string;
  /** The ignore rules that are not in the tree. */
  readonly excludes: string;
  /** Differs whenever what is tracked may. */
  readonly stamp: number;
  readonly #top: string;
  readonly #indexPath: string;
  #index?: Index;

  constructor(top: string) {
    const dotGit = join(top, ".git");
    // In a submodule or a linked worktree, .git is a file that names the real folder.
    const own = resolve(top, /^gitdir: ([^\0\r\n]+)/.exec(readText(dotGit))?.[1] ?? dotGit);
    const common = resolve(own, /^[^\0\r\n]*/.exec(readText(join(own, "commondir")))?.[0] ?? "");
    this.#top = top;
    this.#indexPath = join(own, "index");
    this.objects = join(common, "objects");
    this.excludes = readText(join(common, "info", "exclude"));
    const stats = statsOf(this.#indexPath);
    this.stamp = stats ? stampOf(stats) : 1;
  }

  tracks(path: string): boolean {
    return this.#read().paths.has(path.slice(this.#top.length + 1).replaceAll(sep, "/"));
  }

  /** What the index names is safe from `git gc`. */
  holds(id: string): boolean {
    return this.#read().ids.has(id);
  }

  #read(): Index {
    return (this.#index ??= parseIndex(readPlain(this.#indexPath, 400 * MB) ?? Buffer.alloc(0)));
  }
}

const [ID_AT, FLAGS_AT, NAME_AT] = [40, 60, 62];
const [EXTENDED, NAME_LENGTH] = [0x4000, 0xfff];

/** Reads versions 2 to 4 of gitformat-index, with SHA-1 ids. It stops at the first entry that is anything else. */
function parseIndex(bytes: Buffer): Index {
  const index: Index = { paths: new Set(), ids: new Set() };
  if (bytes.length < 12 || bytes.toString("latin1", 0, 4) !== "DIRC") return index;
  const compressed = bytes.readUInt32BE(4) === 4;
  let name: Buffer = Buffer.alloc(0);
  for (let at = 12, left = bytes.readUInt32BE(8); left > 0 && at + NAME_AT < bytes.length; left--) {
    const flags = bytes.readUInt16BE(at + FLAGS_AT);
    let start = at + NAME_AT + (flags & EXTENDED ? 2 : 0);
    // Version 4 says how much to drop from the end of the name before, in git's own kind of varint.
    let drop = -1;
    for (let more = compressed; more; start++) {
      const byte = bytes[start] ?? 0;
      drop = (drop + 1) * 128 + (byte & 127);
      more = byte > 127;
    }
    const end = bytes.indexOf(0, start);
    const rest = bytes.subarray(start, end);
    name = compressed ? Buffer.concat([name.subarray(0, name.length - drop), rest]) : rest;
    if (end < 0 || Math.min(name.length, NAME_LENGTH) !== (flags & NAME_LENGTH)) break;
    // An entry with extended flags is only intended, or not checked out, so its content may be absent.
    if (!(flags & EXTENDED)) index.ids.add(bytes.toString("hex", at + ID_AT, at + FLAGS_AT));
    for (let path = name.toString(); path !== "." && !index.paths.has(path); path = dirname(path))
      index.paths.add(path);
    at = compressed ? end + 1 : at + ((end - at + 8) & ~7);
  }
  return index;
}

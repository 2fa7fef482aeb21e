import { isUtf8 } from "node:buffer";
import * as fs from "node:fs";
import { basename, dirname, sep } from "node:path";
import { hashOf, isLink, type State, stampOf, unkept, versionOf } from "./version.ts";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const MAY_BE_MISSING = { throwIfNoEntry: false };

export const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

/** A name that is not UTF-8 is held with a lone surrogate for each high byte; this gives the bytes back. */
export function raw(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const bytesOf = (char: string): Buffer => Buffer.from(char, char.isWellFormed() ? "utf8" : "latin1");
  return Buffer.concat(Array.from(path, bytesOf));
}

export function namesIn(folder: string): string[] {
  const names = fs.readdirSync(raw(folder));
  if (!names.some((name) => name.includes("\uFFFD"))) return names;
  const escaped = (name: Buffer): string =>
    String.fromCharCode(...Array.from(name, (byte) => (byte < 128 ? byte : 0xdc00 + byte)));
  return fs.readdirSync(raw(folder), "buffer").map((name) => (isUtf8(name) ? name.toString() : escaped(name)));
}

/** Gives nothing if the path is gone or closed to us. Other failures say nothing about the path, and are thrown. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|EACCES|EPERM|ELOOP|ENAMETOOLONG|EBUSY|ENXIO)$/.test(codeOf(error))) return undefined;
    throw error;
  }
}

export const statsOf = (path: string): fs.Stats | undefined =>
  ifReadable(() => fs.lstatSync(raw(path), MAY_BE_MISSING));

/** The bytes of a regular file. It follows no link and waits on no pipe, whatever has taken the file's place. */
export function readPlain(path: string, maxBytes: number): Buffer | undefined {
  const fd = ifReadable(() => fs.openSync(raw(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  if (fd === undefined) return undefined;
  try {
    const stats = fs.fstatSync(fd);
    return stats.isFile() && stats.size <= maxBytes ? fs.readFileSync(fd) : undefined;
  } finally {
    fs.closeSync(fd);
  }
}

export const contentOf = (path: string, mode: number, maxBytes: number): Buffer | undefined =>
  isLink(versionOf(mode)) ? ifReadable(() => fs.readlinkSync(raw(path), "buffer")) : readPlain(path, maxBytes);

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** One look at the disk, in which a path exists only if it is spelled exactly so and no link leads to it. */
export class Sight {
  readonly #maxBytes: number;
  readonly #listings = new Map<string, Set<string> | undefined>();
  readonly #folders = new Map<string, boolean>();

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  stats(path: string): fs.Stats | undefined {
    const parent = dirname(path);
    if (parent === path) return statsOf(path);
    if (!this.#folders.has(parent)) this.#folders.set(parent, this.stats(parent)?.isDirectory() ?? false);
    const stats = this.#folders.get(parent) ? statsOf(path) : undefined;
    // Where letter case is ignored, "a" would otherwise be found in "A".
    return stats && this.names(parent)?.has(basename(path)) === false ? undefined : stats;
  }

  names(folder: string): Set<string> | undefined {
    if (!this.#listings.has(folder))
      this.#listings.set(
        folder,
        ifReadable(() => new Set(namesIn(folder))),
      );
    return this.#listings.get(folder);
  }

  /** `keep` is given the content, and names it. */
  state(path: string, keep: (bytes: Buffer) => string = hashOf): State {
    const stats = this.stats(path);
    if (!stats) return null;
    if (stats.isDirectory()) return versionOf(stats.mode);
    const bytes = stats.isFile() || stats.isSymbolicLink() ? contentOf(path, stats.mode, this.#maxBytes) : undefined;
    return bytes ? versionOf(stats.mode, keep(bytes)) : unkept(stats.mode, stampOf(stats));
  }
}

import type { Stats } from "node:fs";

/**
 * What a path holds, as "MODE:ID". MODE is octal, with the file's type. ID is git's name for the bytes of a file or
 * link, nothing for a folder, and "?" with a stamp for a file whose bytes were not kept.
 */
export type Version = string;

/** Null where there is nothing. */
export type State = Version | null;

const TYPE = 0o170000;

export const versionOf = (mode: number, id = ""): Version => `${mode.toString(8)}:${id}`;
export const modeOf = (version: Version): number => Number.parseInt(version, 8);
export const idOf = (version: Version): string => version.slice(version.indexOf(":") + 1);

const isType =
  (type: number) =>
  (state: State): boolean =>
    state !== null && (modeOf(state) & TYPE) === type;
export const isFile = isType(0o100000);
export const isFolder = isType(0o040000);
export const isLink = isType(0o120000);

export const unkept = (mode: number, stamp: number): Version => versionOf(mode, `?${stamp}`);
export const isUnkept = (state: State): boolean => state?.includes("?") ?? false;

/** The ids of the content that these states need. */
export const idsOf = (states: State[]): string[] =>
  states.flatMap((state) => (state === null || isFolder(state) || isUnkept(state) ? [] : idOf(state)));

/** One number that differs whenever the file was touched. No program can set ctime back. */
export const stampOf = ({ ctimeMs, mtimeMs, size, ino }: Stats): number =>
  Math.round(ctimeMs * 1000) + (Math.round(mtimeMs * 1000) % 1e13) * 3 + size * 1009 + (ino % 1e9) * 7919;

export function hashOf(bytes: Buffer): string {
  // Loaded here, since a run that changes nothing has no need of it.
  const { createHash } = process.getBuiltinModule("node:crypto");
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

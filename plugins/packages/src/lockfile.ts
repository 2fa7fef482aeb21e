import { readFileSync } from "node:fs";
import { join } from "node:path";
import { conform, messageOf, type Pie, PieError, type Static, Type } from "@pie/kernel";
import { attempt, readJson } from "@pie/kernel/node";

const VERSION = 1;

const Locked = Type.Object({
  /** What the user asked for; a path is relative to the lockfile. */
  source: Type.String(),
  version: Type.String(),
  /** "bundled" for a tarball that pie carries, or a git URL with its commit. */
  resolved: Type.Optional(Type.String()),
  integrity: Type.Optional(Type.String()),
  /** It gates or wraps something, so no tool runs while it is missing. */
  guards: Type.Optional(Type.Boolean()),
  /** Its dependencies, as `packages` in npm's own lockfile. */
  tree: Type.Optional(Type.Record(Type.String(), Type.Object({}))),
});
const Lockfile = Type.Object({ lockfileVersion: Type.Integer(), packages: Type.Record(Type.String(), Locked) });

export type Locked = Static<typeof Locked>;
/** By package name. */
export type LockedPackages = Record<string, Locked>;

/** A name goes into paths, so only what npm allows is taken. */
export const isPackageName = (name: unknown): name is string =>
  typeof name === "string" && /^(@\w[\w.~-]*\/)?\w[\w.~-]*$/.test(name) && name.length <= 214;

export const lockfileIn = (folder: string): string => join(folder, "packages.json");

export function readLockfile(folder: string): LockedPackages {
  const path = lockfileIn(folder);
  if (attempt(() => /^<{7} /m.test(readFileSync(path, "utf8")))) {
    throw new PieError("invalid_lockfile", `${path} has a merge conflict.`, {
      hint: "Keep the packages of both sides, then run `pie install`.",
    });
  }
  const json = readJson(path) ?? { lockfileVersion: VERSION, packages: {} };
  const lockfileVersion = Number(Object(json).lockfileVersion);
  if (lockfileVersion > VERSION) {
    throw new PieError("lockfile_too_new", `${path} has version ${lockfileVersion}, and this pie reads ${VERSION}.`, {
      hint: "Update pie.",
    });
  }
  try {
    const { packages } = conform(Lockfile, json);
    const wrong = Object.keys(packages).find((name): boolean => !isPackageName(name));
    if (wrong !== undefined) throw new Error(`"${wrong}" is no package name.`);
    return packages;
  } catch (error) {
    throw new PieError("invalid_lockfile", `${path}: ${messageOf(error)}`);
  }
}

/** The one step at which an install or removal takes effect. Undefined removes a package. */
export async function changeLockfile(
  pie: Pie,
  folder: string,
  changes: Record<string, Locked | undefined>,
): Promise<void> {
  const { withLock, replace } = await pie.service("store");
  await withLock(lockfileIn(folder), () => {
    const sorted = Object.entries({ ...readLockfile(folder), ...changes }).sort(([a], [b]) => (a < b ? -1 : 1));
    replace(
      lockfileIn(folder),
      `${JSON.stringify({ lockfileVersion: VERSION, packages: Object.fromEntries(sorted) }, null, 2)}\n`,
    );
  });
}

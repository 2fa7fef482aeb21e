import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { PieError, type Surroundings } from "@pie/kernel";
import { cannot, explain, type Verb } from "./failures.ts";
import { store } from "./store.ts";

/** The real path of the file that is named, which need not exist. Only `~` is expanded. */
export function targetOf(verb: Verb, path: string, { cwd, env }: Surroundings): string {
  if (path === "") throw new PieError("bad_path", "The path is empty.");
  if (path.includes("\0")) throw new PieError("bad_path", "The path holds a NUL character, which no file name can.");
  if (verb !== "read" && endsInSeparator(path)) throw cannot(verb, path, "not_a_file", "it names a folder");
  // Joined by hand, because `join` would drop "link/.." without following the link.
  const literal = isAbsolute(path) ? path : cwd + sep + path;
  const userHome = env.HOME ?? env.USERPROFILE;
  const fromHome = userHome && (path === "~" || (path[0] === "~" && endsInSeparator(path.slice(0, 2))));
  try {
    return store.realPath(fromHome && !existsSync(literal) ? userHome + path.slice(1) : literal);
  } catch (error) {
    return explain(error, verb, path);
  }
}

/** The same for reading, where a file that is missing may be found under a name that looks alike. */
export function sourceOf(path: string, place: Surroundings): { real: string; respelled: boolean } {
  const literal = targetOf("read", path, place);
  const real = existsSync(literal) ? literal : (respell(path, literal, place) ?? literal);
  return { real, respelled: real !== literal };
}

function respell(path: string, literal: string, place: Surroundings): string | undefined {
  // People mention a file as @name, and models copy that.
  const unmentioned = /^@./.test(path) && targetOf("read", path.slice(1), place);
  if (unmentioned && existsSync(unmentioned)) return unmentioned;
  try {
    const wanted = looks(basename(literal));
    const [only, another] = readdirSync(dirname(literal)).filter((name) => looks(name) === wanted);
    return only && !another ? store.realPath(join(dirname(literal), only)) : undefined;
  } catch {
    // The folder cannot be listed; reading the literal path will say why.
    return undefined;
  }
}

/** Evens out odd spaces, accents and apostrophes, as in the names of macOS screenshots. */
const looks = (name: string): string => name.normalize("NFKC").replaceAll("\u2019", "'");

const endsInSeparator = (path: string): boolean => path.endsWith("/") || path.endsWith(sep);

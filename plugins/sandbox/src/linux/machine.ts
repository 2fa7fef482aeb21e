import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Surroundings } from "@pie/kernel";
import { mainRepository } from "../git.ts";
import { isWithin, pathFolders, realOf, statOf } from "../paths.ts";

/** What the layout has to know of this machine. */
export interface Machine {
  /** Folders of sockets, beside /tmp. */
  veiled: string[];
  /** What commands need even if it lies in one of those. */
  needed: string[];
  /** Where git may stage what it finds. Absent if that takes in the user's home, whose settings tools must read. */
  project?: string;
  /** The sockets that are served now. A read-only mount does not stop a connection. */
  sockets(): string[];
}

const NAMES_NEEDED_PATH = /CERT|CA_?(BUNDLE|INFO)|_(HOME|ROOT)$|^(HOME|GOROOT|VIRTUAL_ENV)$/;

export function survey(place: Surroundings): Machine {
  const { env, cwd, root } = place;
  const real = (paths: (string | undefined)[]): string[] => [
    ...new Set(paths.flatMap((path) => (path?.startsWith("/") && realOf(path)) || [])),
  ];
  const veiled = real(["/run", "/var/run", env.XDG_RUNTIME_DIR]);
  const covers = [...veiled, "/tmp"];
  const isCovered = (path: string): boolean => covers.some((cover) => isWithin(path, cover));
  const showsAll = (path: string): boolean => covers.some((cover) => isWithin(cover, path));
  // A toolchain keeps its libraries beside its programs.
  const withPrefix = (folder: string): string[] => (basename(folder) === "bin" ? [dirname(folder), folder] : [folder]);
  const named = Object.entries(env).flatMap(([name, value]) => (NAMES_NEEDED_PATH.test(name) && value) || []);
  const tools = [dirname(process.execPath), ...pathFolders(place)].flatMap(withPrefix);
  // Under a cover a link is gone too, so what it leads to is shown under its name as well.
  const links = tools.filter((path) => isCovered(path) && statOf(path)?.isDirectory());
  const needed = [...links, ...real([...tools, ...named, mainRepository(root), "/etc/resolv.conf"])];
  return {
    veiled,
    project: real([root, cwd]).find((folder) => !isWithin(real([env.HOME])[0] ?? "/", folder)),
    needed: [...real([root, cwd]), ...needed.filter((path) => isCovered(path) && !showsAll(path))],
    sockets: () => real([env.SSH_AUTH_SOCK, ...servedSockets()]).filter((path) => statOf(path)?.isSocket()),
  };
}

function servedSockets(): string[] {
  const rows = readFileSync("/proc/net/unix", "utf8").matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set([...rows].map(([, path = ""]) => path))];
}

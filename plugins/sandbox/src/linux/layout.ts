import { dirname, join } from "node:path";
import type { Job } from "../backend.ts";
import { withRedirects } from "../git.ts";
import { isWithin, statOf } from "../paths.ts";
import type { Machine } from "./machine.ts";

/**
 * In rising order of rank at one path.
 * - `veil`: an empty folder over one of the machine's, such as /run
 * - `temp`: the sandbox's own /tmp
 * - `shown`: something under those two that commands need to read
 */
const KINDS = ["veil", "temp", "shown", "writable", "readOnly", "hidden"] as const;

const OWNER_MAY_ENTER = 0o100;

export type Mount = { kind: (typeof KINDS)[number]; path: string };

/** What is mounted over the read-only root, outermost first. A `readOnly` place may be missing. */
export function layOut({ confinement, own }: Pick<Job, "confinement" | "own">, machine: Machine): Mount[] {
  const all = (kind: Mount["kind"], paths: string[]): Mount[] => paths.map((path) => ({ kind, path }));
  const output = own.output ? [own.output] : [];
  const wanted = [
    ...all("veil", machine.veiled),
    ...all("temp", ["/tmp"]),
    ...all("shown", [...machine.needed, ...output]),
    ...all("writable", [...confinement.writable, own.temp, ...own.caches]),
    ...all("readOnly", [...withRedirects(confinement.readOnly), ...output, ...own.caches.map(dirname)]),
    ...all("hidden", [...confinement.hidden, ...machine.sockets()]),
  ].sort((a, b) => a.path.length - b.path.length || KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));

  const mounts: Mount[] = [];
  for (const mount of wanted) {
    const around = mounts.findLast(({ path }) => isWithin(mount.path, path));
    mounts.push(...place(mount, around));
  }
  return mounts;
}

function place(mount: Mount, around?: Mount): Mount[] {
  const { kind, path } = mount;
  const veiled = around?.kind === "veil" || around?.kind === "temp";
  if (kind === "veil" || kind === "temp") return veiled ? [] : [mount];
  if (kind === "readOnly") return around?.kind === "writable" ? pin(around.path, mount) : [];
  const stats = statOf(path);
  if (!stats && kind === "hidden" && around?.kind === "writable") return keepLocked(around.path, path);
  if (!stats || stats.isSymbolicLink()) return [];
  if (kind === "hidden" && (veiled || around?.kind === "hidden")) return [];
  if (kind === "shown" && !veiled) return [];
  if (around?.kind === "writable") return kind === "writable" && around.path === path ? [] : pin(around.path, mount);
  if (around?.kind !== "temp" || dirname(path) === "/tmp" || path === "/tmp") return [mount];
  // Commands write in their /tmp, so the folders that lead to a mount are kept apart from it.
  return [{ kind: "veil", path: path.split("/", 3).join("/") }, mount];
}

/** A folder that is mounted on cannot be renamed, so each one on the way is mounted on itself. */
function pin(writable: string, mount: Mount): Mount[] {
  const pins: Mount[] = [];
  let path = writable;
  for (const name of mount.path.slice(writable.length).split("/").filter(Boolean)) {
    const stats = statOf((path = join(path, name)));
    // Nothing can be mounted on a link. The policy names what it leads to.
    if (stats?.isSymbolicLink()) return pins;
    if (path === mount.path) break;
    if (!stats?.isDirectory()) return [...pins, { kind: "readOnly", path }];
    pins.push({ kind: "writable", path });
  }
  return [...pins, mount];
}

/** A command may lock a folder so that pie misses a hidden file in it. It then cannot unlock it either. */
function keepLocked(writable: string, path: string): Mount[] {
  let folder = dirname(path);
  while (!statOf(folder) && folder !== writable) folder = dirname(folder);
  return ((statOf(folder)?.mode ?? 0) & OWNER_MAY_ENTER) === 0 ? pin(writable, { kind: "readOnly", path: folder }) : [];
}

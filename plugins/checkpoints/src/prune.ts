import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ifReadable, statsOf } from "./disk.ts";
import { isRunning } from "./journal.ts";
import { MB } from "./settings.ts";
import { onDisk, type Shelf, type Vault } from "./vault.ts";

const DAY = 86_400_000;
/** Pruning goes below the limit, so that it is not needed again at once. */
const ROOM = 0.8;

type Place = { shelf: Shelf; name: string };
type Stored = Place & { size: number; time: number };

/**
 * Prunes when the store has outgrown its limit, and once a day. The tally saves measuring it after each run: a line
 * with the time of the last pruning, then lines of bytes. The files named in `spared` stay whatever their size.
 */
export function tidy(vault: Vault, spared: string[]): void {
  const path = join(vault.folder, "tally");
  const [pruned = 0, ...sizes] = (ifReadable(() => readFileSync(path, "utf8")) ?? "").split("\n").map(Number);
  const total = sizes.reduce((sum, size) => sum + size, vault.added);
  const fits = total <= vault.limits.maxMB * MB && Date.now() - pruned < Math.min(1, vault.limits.maxDays) * DAY;
  if (fits) tally(vault);
  else writeFileSync(path, `${Date.now()}\n${prune(vault, spared)}\n`, { mode: 0o600 });
}

export function tally(vault: Vault): void {
  appendFileSync(join(vault.folder, "tally"), `${vault.added}\n`, { mode: 0o600 });
}

/** Keeps the newest checkpoints that fit, and the content that they name. Gives the size of what is left. */
function prune(vault: Vault, spared: string[]): number {
  const now = Date.now();
  const objects = new Map(stored(vault, "objects").map((object) => [object.name, object]));
  const running = stored(vault, "running");
  const live = running.filter((file) => isRunning(vault, runOf(file)));
  const busySince = busyFrom(live, now);
  const isSafe = (file: Stored): boolean => live.includes(file) || spared.includes(file.name);
  const holders = [...running, ...stored(vault, "records"), ...stored(vault, "trees")];
  holders.sort((a, b) => Number(isSafe(b)) - Number(isSafe(a)) || b.time - a.time);

  const needed = new Set<string>();
  let [total, full] = [0, false];
  for (const holder of holders) {
    const named = new Set(full ? [] : namedBy(vault, holder));
    const more = [...named].filter((id) => !needed.has(id));
    const size = more.reduce((sum, id) => sum + (objects.get(id)?.size ?? 0), holder.size);
    full ||=
      !isSafe(holder) &&
      (total + size > vault.limits.maxMB * MB * ROOM || now - holder.time > vault.limits.maxDays * DAY);
    if (full) remove(vault, holder);
    else {
      total += size;
      for (const id of more) needed.add(id);
    }
  }
  for (const object of objects.values()) {
    if (needed.has(object.name)) continue;
    if (object.time < busySince) remove(vault, object);
    else total += object.size;
  }
  return total;
}

/**
 * Deletes checkpoints, and the content that nothing else names. The snapshots whose names end in `suffix` go too, or
 * without one, those that hold content which only these checkpoints had.
 */
export function drop(vault: Vault, ids: Set<string>, suffix?: string): void {
  const now = Date.now();
  const runs = [...listed(vault, "running"), ...listed(vault, "records")];
  const live = listed(vault, "running").filter((file) => isRunning(vault, runOf(file)));
  const doomed = runs.filter((file) => ids.has(runOf(file)) && !isRunning(vault, runOf(file)));
  const released = new Set(doomed.flatMap((file) => namedBy(vault, file)));
  for (const file of doomed) remove(vault, file);

  // A run that ends meanwhile writes its record before it removes its journal, so it is found on one shelf or the other.
  const needed = new Set<string>();
  for (const shelf of ["running", "records"] as const)
    for (const file of listed(vault, shelf)) for (const id of namedBy(vault, file)) needed.add(id);
  const isOwn = (id: string): boolean => released.has(id) && !needed.has(id);
  const cached = listed(vault, "trees").flatMap((tree) => {
    const named = namedBy(vault, tree);
    if (!(suffix ? tree.name.endsWith(suffix) : named.some(isOwn))) return named;
    remove(vault, tree);
    return [];
  });
  // One that began meanwhile has copied its snapshot there.
  for (const id of cached.concat(listed(vault, "running").flatMap((file) => namedBy(vault, file)))) needed.add(id);

  const busySince = busyFrom(live, now);
  for (const object of listed(vault, "objects")) {
    const stats = needed.has(object.name) ? undefined : statsOf(vault.path("objects", object.name));
    if (stats && stats.mtimeMs < busySince) remove(vault, object);
  }
}

const runOf = ({ name }: Place): string => name.replace(/\..*/, "");

/** What was written since a running pie began may be about to be named. */
const busyFrom = (live: Place[], now: number): number =>
  Math.min(now, ...live.map(({ name }) => Number.parseInt(name, 10) - 1000));

const namedBy = (vault: Vault, { shelf, name }: Place): string[] =>
  vault
    .read(shelf, name)
    ?.toString("latin1")
    .match(/(?<=\d:)[\da-f]{40}/g) ?? [];

const listed = (vault: Vault, shelf: Shelf): Place[] => readdirSync(vault.path(shelf)).map((name) => ({ shelf, name }));

function stored(vault: Vault, shelf: Shelf): Stored[] {
  return readdirSync(vault.path(shelf)).flatMap((name) => {
    const stats = statSync(vault.path(shelf, name), { throwIfNoEntry: false });
    return stats ? { shelf, name, size: onDisk(stats.size), time: stats.mtimeMs } : [];
  });
}

const remove = (vault: Vault, { shelf, name }: Place): void => rmSync(vault.path(shelf, name), { force: true });

import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ifReadable } from "./disk.ts";
import { isRunning } from "./journal.ts";
import { MB } from "./settings.ts";
import { onDisk, type Shelf, type Vault } from "./vault.ts";

const DAY = 86_400_000;
/** Pruning goes below the limit, so that it is not needed again at once. */
const ROOM = 0.8;

type Stored = { shelf: Shelf; name: string; size: number; time: number };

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
  const live = running.filter(({ name }) => isRunning(vault, name.replace(/\..*/, "")));
  // What was written since a running pie began may be about to be named.
  const busySince = Math.min(now, ...live.map(({ name }) => Number.parseInt(name, 10) - 1000));
  const isSafe = (file: Stored): boolean => live.includes(file) || spared.includes(file.name);
  const holders = [...running, ...stored(vault, "records"), ...stored(vault, "trees")];
  holders.sort((a, b) => Number(isSafe(b)) - Number(isSafe(a)) || b.time - a.time);

  const needed = new Set<string>();
  let [total, full] = [0, false];
  for (const holder of holders) {
    const named = new Set<string>(
      full
        ? []
        : vault
            .read(holder.shelf, holder.name)
            ?.toString("latin1")
            .match(/(?<=\d:)[\da-f]{40}/g),
    );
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

function stored(vault: Vault, shelf: Shelf): Stored[] {
  return readdirSync(vault.path(shelf)).flatMap((name) => {
    const stats = statSync(vault.path(shelf, name), { throwIfNoEntry: false });
    return stats ? { shelf, name, size: onDisk(stats.size), time: stats.mtimeMs } : [];
  });
}

const remove = (vault: Vault, { shelf, name }: Stored): void => rmSync(vault.path(shelf, name), { force: true });

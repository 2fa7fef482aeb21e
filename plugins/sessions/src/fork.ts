import type { Entry, Log } from "@pie/kernel";
import { idOf } from "./folder.ts";
import type { Held, Holder } from "./holding.ts";
import { notesOf } from "./notes.ts";

/** These speak of the whole tree, of which a fork has one branch. */
const LEFT_OUT = new Set(["name", "label", "move"]);

export const presentOf = (log: Log): number => log.branch.at(-1)?.id ?? 0;

/** From the root to an entry. */
export function pathTo(log: Log, id: number): Entry[] {
  const path: Entry[] = [];
  for (let entry = log.get(id); entry; entry = log.get(entry.parent)) path.push(entry);
  return path.reverse();
}

/** One branch with its labels. Entries keep their ids, since other entries refer to them. */
export function copyOf(log: Log, upTo = presentOf(log)): { forkOf: string; entries: Entry[] } {
  const entries: Entry[] = [];
  const add = (entry: Omit<Entry, "parent">): void => {
    entries.push({
      id: entry.id,
      parent: entries.at(-1)?.id ?? 0,
      time: entry.time,
      kind: entry.kind,
      data: entry.data,
    });
  };
  for (const entry of pathTo(log, upTo)) if (!LEFT_OUT.has(entry.kind)) add(entry);
  const kept = new Set(entries.map(({ id }) => id));
  for (const [entry, label] of notesOf(log).labels) {
    const id = (entries.at(-1)?.id ?? 0) + 1;
    if (kept.has(entry)) add({ id, time: Date.now(), kind: "label", data: { entry, label } });
  }
  return { forkOf: log.id, entries };
}

export function forkFile(holder: Holder, path: string): Held {
  const { log } = holder.pie.open({ id: idOf(path), entries: holder.read(path).entries });
  const held = holder.start(copyOf(log));
  // Only a stored conversation keeps its checkpoints from going with the original.
  if (log.last("checkpoint")) held.create?.();
  return held;
}

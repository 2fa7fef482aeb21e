import type {} from "@pie/checkpoints";
import type { Entry, Log, Pie } from "@pie/kernel";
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
export async function copyOf(pie: Pie, log: Log, upTo = presentOf(log)): Promise<{ forkOf: string; entries: Entry[] }> {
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
  const checkpoints = log.last("checkpoint") || log.last("move") ? await pie.optional("checkpoints") : undefined;
  return {
    forkOf: log.id,
    entries: checkpoints ? entries.concat(filesLeft(entries, checkpoints.history(log))) : entries,
  };
}

/** A fork leaves the files, as a rewind may. Where its branch does not account for them, a side branch does. */
function filesLeft(branch: Entry[], history: Entry[]): Entry[] {
  const own = branch.filter(({ kind }) => kind === "checkpoint" || kind === "restore");
  if (own.length === history.length && own.every(({ id }, i) => id === history[i]?.id)) return [];
  const tip = branch.at(-1)?.id ?? 0;
  const side = history.map((entry, i) => ({ ...entry, id: tip + i + 1, parent: i === 0 ? 0 : tip + i }));
  const data = { from: tip, filesAt: side.at(-1)?.id ?? 0 };
  return [...side, { id: tip + side.length + 1, parent: tip, time: Date.now(), kind: "move", data }];
}

export async function forkFile(holder: Holder, path: string): Promise<Held> {
  const { log } = holder.pie.open({ id: idOf(path), entries: holder.read(path).entries });
  const held = holder.start(await copyOf(holder.pie, log));
  // Only a stored conversation keeps its checkpoints from going with the original.
  if ([...held.conversation.log.entries].some(({ kind }) => kind === "checkpoint")) held.create?.();
  return held;
}

import { type Entries, type Entry, type Log, type Message, type Pie, PieError, textOf } from "@pie/kernel";
import { type Action, historyOf, isId } from "./entries.ts";
import { isRunning } from "./journal.ts";
import { LAG_MS, recover } from "./settle.ts";
import { real, workspaceOf } from "./snapshot.ts";
import type { Change, Checkpoint, Vault } from "./vault.ts";
import type { State } from "./version.ts";

const MAX_PROMPT = 100;

/** A run or a restore, as one branch has it. */
export interface Item {
  id: string;
  action: Action | "run";
  root?: string;
  of?: string;
  left?: string[];
  /** How many of a run's steps are on the branch. */
  steps: number;
  gap?: string;
  /** Only these of its paths are still in force. */
  only?: string[];
}

/** Changes to make, oldest first, and why others may be missing. */
export type Route = { changes: Change[]; gaps: string[] };

function itemsOf(history: readonly Entry[]): Item[] {
  const items = new Map<string, Item>();
  for (const { data } of history) {
    const entry = data as Entries["checkpoint"] & Partial<Entries["restore"]>;
    const earlier = items.get(entry.id);
    if (isId(entry.id))
      items.set(entry.id, { action: "run", gap: earlier?.gap, ...entry, steps: (earlier?.steps ?? 0) + 1 });
  }
  return [...items.values()];
}

/** What can be undone and what redone, oldest first. Either is done by reversing the item. */
export function stacksOf(log: Log): Record<"undo" | "redo", Item[]> {
  const stacks = { undo: [] as Item[], redo: [] as Item[] };
  for (const item of itemsOf(historyOf(log))) {
    const [from, to] = item.action === "undo" ? [stacks.undo, stacks.redo] : [stacks.redo, stacks.undo];
    const index = from.findLastIndex(({ id }) => id === item.of);
    const [undone] = index < 0 ? [] : from.splice(index);
    if (undone && item.left) from.push({ ...undone, only: item.left });
    // Taking back a reversal that was only partial makes the original whole again.
    const original = undone?.left && !item.left ? to.at(-1) : undefined;
    if (original?.only && original.id === undone?.of) original.only = undefined;
    else to.push(item);
  }
  return stacks;
}

/** The start of the prompt that led to a run, or to the run that an undo or redo goes back to. */
export function promptOf(log: Log, item: Item): string | undefined {
  const entries = [...log.entries].filter(({ kind }) => kind === "checkpoint" || kind === "restore");
  let id: string | undefined = item.id;
  for (const { data } of entries.toReversed()) {
    const { id: own, of } = data as Entries["restore"];
    if (own === id && of) id = of;
  }
  let entry = entries.find(({ kind, data }) => kind === "checkpoint" && (data as Entries["checkpoint"]).id === id);
  for (; entry; entry = log.get(entry.parent)) {
    const message = entry.data as Message;
    if (entry.kind !== "message" || message.role !== "user" || message.from) continue;
    const text = textOf(message)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim();
    return text.length > MAX_PROMPT ? `${text.slice(0, MAX_PROMPT).toWellFormed()}…` : text;
  }
  return undefined;
}

export class Timeline {
  readonly #pie: Pie;
  readonly #vault: Vault;

  constructor(pie: Pie, vault: Vault) {
    this.#pie = pie;
    this.#vault = vault;
  }

  /** The working folder counts too, since a repository may have been made above it. */
  isHere({ root }: Item): boolean {
    return root === undefined || root === workspaceOf(this.#pie) || root === real(this.#pie.cwd);
  }

  /** Paths are stored whole, so in a copy or after a move they would name another folder's files. */
  demandHere(item: Item): void {
    if (this.isHere(item)) return;
    const message = `Those changes were made in ${item.root}, and this is ${workspaceOf(this.#pie)}.`;
    throw new PieError("other_workspace", message, { hint: "Run this there. If that folder was moved, move it back." });
  }

  /** The next to undo or redo, past runs that changed nothing. One that has expired or is still going counts. */
  next(log: Log, action: "undo" | "redo"): Item | undefined {
    return stacksOf(log)[action].findLast((item) => {
      try {
        const { changes, gaps } = this.changesOf(item);
        return changes.length + gaps.length > 0;
      } catch (error) {
        if (error instanceof PieError) return true;
        throw error;
      }
    });
  }

  /** What an item changed. */
  changesOf(item: Item): Route {
    const only = item.only && new Set(item.only);
    const changes = this.#between(item, 0, item.steps).filter(({ path }) => only?.has(path) ?? true);
    return { changes, gaps: item.gap ? [item.gap] : [] };
  }

  /** From the files at the log's present entry to those at another. */
  route(log: Log, to: number): Route & { items: Item[] } {
    // A rewind only brought the files to where the rest of its branch has them.
    const work = (at?: number): Item[] => itemsOf(historyOf(log, at)).filter(({ action }) => action !== "rewind");
    const [here, there] = [work(), work(to)];
    const legs = [
      ...here
        .toReversed()
        .map((item) => ({ item, from: item.steps, to: stepsOf(there, item) }))
        .filter((leg) => leg.from > leg.to),
      ...there.map((item) => ({ item, from: stepsOf(here, item), to: item.steps })).filter((leg) => leg.from < leg.to),
    ];
    const route: Route = { changes: [], gaps: [] };
    for (const { item, from, to: upTo } of legs) {
      if (item.gap) route.gaps.push(item.gap);
      route.changes = route.changes.concat(this.#between(item, from, upTo));
    }
    return { ...route, items: legs.map(({ item }) => item) };
  }

  #between(item: Item, from: number, to: number): Change[] {
    const checkpoint = this.#load(item);
    return checkpoint.changes
      .map((change) => ({
        ...change,
        before: stateAt(checkpoint, change, from),
        after: stateAt(checkpoint, change, to),
      }))
      .filter(({ before, after }) => before !== after);
  }

  #load({ id, gap }: Item): Checkpoint {
    const checkpoint = this.#vault.checkpoint(id) ?? recover(this.#pie, this.#vault, id);
    if (checkpoint) return checkpoint;
    if (isRunning(this.#vault, id))
      throw new PieError("busy", "That run has not ended.", { hint: "Wait for it, or stop it." });
    if (gap) return { changes: [], steps: [] };
    const { maxDays, maxMB } = this.#vault.limits;
    throw new PieError("checkpoint_expired", "That checkpoint has expired, so its files cannot be restored.", {
      hint: `Checkpoints are kept for ${maxDays} days, up to ${maxMB} MB in all (checkpoints.maxDays and maxMB).`,
    });
  }
}

const stepsOf = (items: Item[], { id }: Item): number => items.find((item) => item.id === id)?.steps ?? 0;

/** What a path held after a number of steps. Between two commands that is not known, and its start is taken. */
function stateAt({ steps }: Checkpoint, change: Change, taken: number): State {
  const { path, before, after, byTool, at = 0 } = change;
  if (taken === 0) return before;
  for (let i = taken; i < steps.length; i++) {
    const held = steps[i]?.files[path];
    if (held !== undefined) return held;
  }
  const command = steps.find((step, i) => i >= taken && step.anywhere);
  return command && at >= command.time - (byTool ? 0 : LAG_MS) ? before : after;
}

export const reversed = ({ changes, gaps }: Route): Route => ({
  changes: changes.map((change) => ({ ...change, before: change.after, after: change.before })),
  gaps,
});

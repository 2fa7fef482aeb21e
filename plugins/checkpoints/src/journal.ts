import { closeSync, futimesSync, openSync, rmSync, writeFileSync } from "node:fs";
import { codeOf, ifReadable, statsOf } from "./disk.ts";
import { parsed, type Step, type Vault } from "./vault.ts";

const BEAT_MS = 100;
/** After this long without a beat, a living process with the journal's pid is taken to be another program. */
const SILENCE_MS = 600_000;

const ours = new Set<string>();

/** What a run in progress has on disk: its pid, then a line for each step. The file's time says when it last lived. */
export class Journal {
  readonly steps: Step[] = [];
  readonly #id: string;
  readonly #fd: number;
  readonly #beat: NodeJS.Timeout;

  constructor(vault: Vault, id: string) {
    this.#id = id;
    this.#fd = openSync(vault.path("running", id), "ax", 0o600);
    writeFileSync(this.#fd, `${process.pid}\n`);
    this.#beat = setInterval(() => ifReadable(() => futimesSync(this.#fd, new Date(), new Date())), BEAT_MS).unref();
    ours.add(id);
  }

  add(step: Step): void {
    this.steps.push(step);
    writeFileSync(this.#fd, `${JSON.stringify(step)}\n`);
  }

  close(): void {
    clearInterval(this.#beat);
    ours.delete(this.#id);
    closeSync(this.#fd);
  }
}

/** The journal of a run that has no checkpoint yet, and the latest time at which that run can have been alive. */
export function readJournal(vault: Vault, id: string): { pid: number; steps: Step[]; until: number } | undefined {
  const stats = statsOf(vault.path("running", id));
  const [pid, ...lines] = vault.read("running", id)?.toString().split("\n") ?? [];
  const steps = lines.flatMap((line) => parsed<Step>(line) || []);
  return stats && { pid: Number(pid), steps, until: stats.mtimeMs + BEAT_MS * 1.5 };
}

export function isRunning(vault: Vault, id: string): boolean {
  if (ours.has(id)) return true;
  const journal = readJournal(vault, id);
  if (!journal || journal.pid === process.pid || Date.now() - journal.until > SILENCE_MS) return false;
  try {
    // With no pid yet, it is only just being written.
    return !journal.pid || process.kill(journal.pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** The name of the snapshot that a run took before its first command. */
export const treeOf = (id: string): string => `${id}.tree`;

export function discardJournal(vault: Vault, id: string): void {
  for (const name of [id, treeOf(id)]) rmSync(vault.path("running", name), { force: true });
}

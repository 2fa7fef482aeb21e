import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { liveGroups, MARK_VARIABLE } from "./groups.ts";
import { type Launched, launch } from "./launch.ts";
import { Pipes } from "./pipes.ts";
import { terminate } from "./terminate.ts";
import type { Child, FullSpec } from "./types.ts";
import { Watchdog } from "./watchdog.ts";

/** Starts children and sees them end. It needs only Node, so that a sandbox can run one inside. */
export class Supervisor {
  readonly #pipes: Pipes;
  /** Each child's mark starts with this one. */
  readonly #mark = `${process.pid}.${Math.random().toString(36).slice(2)}.`;
  readonly #watchdog?: Watchdog;
  /** The children whose group still has members. A group's id is its first member's pid. */
  readonly #children = new Set<Launched>();
  readonly #streams = new Set<Readable | Writable>();
  #count = 0;
  #closed = false;

  /** No watchdog is needed where the system ends the children with this process. */
  constructor({ temp, watchdog }: { temp: string; watchdog: boolean }) {
    this.#pipes = new Pipes(temp);
    if (watchdog) this.#watchdog = new Watchdog(this.#mark);
  }

  async spawn(spec: FullSpec): Promise<Child> {
    const mark = `${this.#mark}${++this.#count}.`;
    const env = { ...spec.env, [MARK_VARIABLE]: mark };
    if (this.#closed) throw new Error(`Could not start ${spec.program}: pie is shutting down.`);
    // The watchdog comes first, so that no child is ever without one.
    if (this.#children.size === 0) this.#tellWatchdog();
    const child = await launch({ ...spec, env }, this.#pipes);
    for (const stream of [child.stdin, child.stdout, child.stderr]) if (stream) this.#hold(stream);
    const stop = (): Promise<void> => terminate(() => (this.#children.has(child) ? [child.pid] : []), mark);
    return { ...child, finished: this.#follow(child), stop };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await terminate(() => this.#groups(), this.#mark);
    this.#watchdog?.dismiss();
    this.#pipes.close();
    for (const stream of this.#streams) stream.destroy();
  }

  /** Keeps a child on the books for as long as its group lasts, and no longer: the system will reuse its id. */
  async #follow(child: Launched): Promise<void> {
    this.#children.add(child);
    this.#tellWatchdog();
    await child.exited;
    for (let pause = 5; liveGroups([child.pid]).length > 0; pause = Math.min(pause * 2, 1000)) {
      await sleep(pause, undefined, { ref: false });
    }
    this.#children.delete(child);
    this.#tellWatchdog();
  }

  #hold(stream: Readable | Writable): void {
    this.#streams.add(stream);
    stream.once("close", () => this.#streams.delete(stream));
    // A write to a child that has died must not take pie down; `exited` tells what happened.
    stream.on("error", () => {});
  }

  #groups(): number[] {
    return [...this.#children].map((child) => child.pid);
  }

  #tellWatchdog(): void {
    if (!this.#closed) this.#watchdog?.watch(this.#groups());
  }
}

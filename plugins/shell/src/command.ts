import { untilAborted, within } from "@pie/kernel";
import type { Child, Exit } from "./exec/types.ts";
import { Capture } from "./output/capture.ts";
import type { SpillFolder } from "./output/spill.ts";

/** How long late output is awaited when something outlives the shell. */
const DRAIN_MS = 200;

/** One command, from its start until the last process that it started is gone. */
export class Command {
  readonly text: string;
  readonly output: Capture;
  /** How its shell ended, once it has. */
  exit?: Exit;
  /** Why pie ended it, if pie did. */
  stoppedFor?: "timeout" | "request";
  readonly #child: Child;
  readonly #finished: Promise<unknown>;
  readonly #startedAt = performance.now();
  #endedAt?: number;
  #stopping?: Promise<void>;

  constructor(text: string, child: Child, spills: SpillFolder, timeoutSeconds?: number) {
    this.text = text;
    this.#child = child;
    this.output = new Capture(child.stderr ? [child.stdout, child.stderr] : [child.stdout], spills);
    const timer = timeoutSeconds && setTimeout(() => void this.stop("timeout"), timeoutSeconds * 1000);
    const exited = child.exited.then((exit) => {
      clearTimeout(timer);
      this.exit = exit;
    });
    this.#finished = Promise.all([exited, child.finished, this.output.closed]).then(() => this.#end());
  }

  /** Whether the shell, or anything that it left behind, is still there. */
  get running(): boolean {
    return this.#endedAt === undefined;
  }

  get seconds(): number {
    return ((this.#endedAt ?? performance.now()) - this.#startedAt) / 1000;
  }

  /** Waits in the foreground, where an abort stops the command, until the shell exits or the seconds have passed. */
  async attend(signal: AbortSignal, seconds?: number): Promise<void> {
    await waitFor(this.#child.exited, signal, seconds);
    if (signal.aborted) await this.stop("request");
    else if (this.#stopping) await this.#stopping;
    // A child may hold the pipe for ever, so the rest of the output gets only a moment.
    else if (this.exit) await within(DRAIN_MS, this.#finished, ignore);
  }

  /** Waits until nothing of it runs. An abort ends only the wait. */
  wait(signal: AbortSignal, seconds: number): Promise<void> {
    return waitFor(this.#finished, signal, seconds);
  }

  /** What a sandbox has to say about this output. */
  explain(output: string, failed: boolean): string | undefined {
    return this.#child.explain?.({ command: this.text, output, failed });
  }

  stop(reason: "timeout" | "request"): Promise<void> {
    if (this.running) this.stoppedFor ??= reason;
    return (this.#stopping ??= this.#stop());
  }

  async #stop(): Promise<void> {
    await this.#child.stop();
    await within(DRAIN_MS, this.#finished, ignore);
    this.output.close();
    this.#end();
  }

  #end(): void {
    this.#endedAt ??= performance.now();
  }
}

function waitFor(work: Promise<unknown>, signal: AbortSignal, seconds?: number): Promise<void> {
  const doneOrAborted = untilAborted(work, signal).then(ignore, ignore);
  return seconds ? within(seconds * 1000, doneOrAborted, ignore) : doneOrAborted;
}

function ignore(): void {}

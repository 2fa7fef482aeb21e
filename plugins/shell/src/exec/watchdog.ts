import { type ChildProcess, spawn } from "node:child_process";
import { MARK_VARIABLE } from "./groups.ts";

// Each line replaces the one before, so a group that has ended is forgotten before its id can be reused.
const SCRIPT = `
while read -r line; do groups=$line; done
for signal in STOP KILL; do
  kill -s $signal -- $groups $(grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3)
done`;

/** A shell that outlives pie just long enough to kill its children: however pie dies, the pipe to it closes. */
export class Watchdog {
  readonly #mark: string;
  #shell?: ChildProcess;

  constructor(mark: string) {
    this.#mark = mark;
  }

  /** Names all the groups that now exist. */
  watch(groups: number[]): void {
    if (process.platform === "win32") return;
    this.#shell ??= this.#start();
    this.#shell.stdin?.write(`${groups.map((group) => -group).join(" ")}\n`);
  }

  dismiss(): void {
    this.#shell?.kill("SIGKILL");
  }

  #start(): ChildProcess {
    const shell = spawn("/bin/sh", ["-c", SCRIPT, "pie-watchdog", `${MARK_VARIABLE}=${this.#mark}`], {
      cwd: "/",
      env: { PATH: "/usr/bin:/bin" },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    // If it is lost, the next command starts another.
    const forget = (): void => (this.#shell = undefined);
    shell.once("exit", forget).once("error", forget).unref();
    shell.stdin?.on("error", () => {});
    return shell;
  }
}

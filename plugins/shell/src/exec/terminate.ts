import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { liveGroups, signalGroup } from "./groups.ts";

const GRACE_MS = 1000;
const KILL_MS = 500;
const POLL_MS = 10;

/** Ends the groups, and whatever carries the mark. `groups` is asked anew each time, as an ended one's id is reused. */
export async function terminate(groups: () => number[], mark: string): Promise<void> {
  if (process.platform === "win32") return killTrees(groups());
  const find = (): number[] => liveGroups(groups(), mark);

  let left = find();
  // All are frozen first, or a shell could see its child die and go on to its next command.
  send(left, ["SIGSTOP", "SIGTERM", "SIGCONT"]);
  const started = performance.now();
  while (left.length > 0 && performance.now() - started < GRACE_MS + KILL_MS) {
    if (performance.now() - started > GRACE_MS) send(left, ["SIGSTOP", "SIGKILL"]);
    await sleep(POLL_MS);
    left = find();
  }
  // On a stalled machine the time may have passed in one step.
  send(left, ["SIGKILL"]);
}

function send(groups: number[], signals: NodeJS.Signals[]): void {
  for (const signal of signals) for (const group of groups) signalGroup(group, signal);
}

async function killTrees(pids: number[]): Promise<void> {
  if (pids.length === 0) return;
  // By its whole path, since Windows looks in the working folder first.
  const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  const args = ["/T", "/F", ...pids.flatMap((pid) => ["/PID", String(pid)])];
  await new Promise((resolve) => execFile(taskkill, args, { windowsHide: true }, resolve));
}

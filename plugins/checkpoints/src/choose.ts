import { type Pie, PieError } from "@pie/kernel";
import type { Reading } from "@pie/sessions";
import { workspaceOf } from "./snapshot.ts";
import { stacksOf, Timeline } from "./timeline.ts";
import { Vault } from "./vault.ts";

const DAY = 86_400_000;

export const nothingTo = (action: "undo" | "redo", where: string): PieError =>
  action === "redo"
    ? new PieError("nothing_to_redo", `In ${where}, nothing was undone.`)
    : new PieError("nothing_to_undo", `In ${where}, no change to the files is on record.`, {
        hint: "Left out are runs with --no-session, and what commands do to ignored files, to .git or outside the workspace.",
      });

/** The conversation with that id, or else the one with the workspace's newest change to undo or redo. */
export async function choose(pie: Pie, action: "undo" | "redo", id?: string): Promise<Reading> {
  const vault = new Vault(pie);
  const timeline = new Timeline(pie, vault);
  const within = workspaceOf(pie);
  // A fork shares runs with its original, and either may have taken one back.
  const reversed = new Set<string | undefined>();
  let best: Reading | undefined;
  let [newest, any] = [0, false];
  for (const reading of await (await pie.service("sessions")).read(id ? { id } : { within })) {
    if (id) return reading;
    if (any && reading.time < Math.max(newest, Date.now() - vault.limits.maxDays * DAY)) break;
    any = true;
    const item = timeline.next(reading.log, action);
    const time = item && timeline.isHere(item) && !reversed.has(item.id) ? Number.parseInt(item.id, 10) : 0;
    if (time > newest) [best, newest] = [reading, time];
    for (const { of, left } of stacksOf(reading.log)[action === "undo" ? "redo" : "undo"]) if (!left) reversed.add(of);
  }
  if (best) return best;
  throw any ? nothingTo(action, within) : new PieError("session_not_found", `There is no conversation in ${within}.`);
}

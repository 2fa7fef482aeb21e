import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { call } from "@pie/testkit";
import type { Lane } from "./lane.ts";
import type { Workload } from "./workloads.ts";

const FILES = 50_000;
const TASK = ["-p", "Do the task."];
const DONE = { text: "Finished." };
const EDITED = "p0/m0/f0.ts";

function git(lane: Lane, args: string[], env: Record<string, string> = {}): number {
  const started = performance.now();
  const settings = ["user.name=bench", "user.email=bench@example.com", "gc.auto=0"].flatMap((one) => ["-c", one]);
  execFileSync("git", [...settings, ...args], { cwd: lane.place.cwd, env: { ...lane.place.env, ...env } });
  return performance.now() - started;
}

/** 2,500 folders of 20 files of 4 kB, committed. */
function repository(lane: Lane): void {
  if (existsSync(lane.place.path(".git"))) return;
  for (let i = 0; i < FILES; i++)
    lane.place.write({ [`p${i % 50}/m${i % 2500}/f${i}.ts`]: randomBytes(2000).toString("hex") });
  for (const args of [["init", "-q"], ["add", "."], ["commit", "-qm", "All"], ["status"]]) git(lane, args);
}

/** What checkpoints add to a run whose command changes a file. That is two snapshots, one before and one after. */
async function added(lane: Lane): Promise<number> {
  const run = async (): Promise<number> =>
    (await lane.run(TASK, [call("bash", { command: `echo more >> ${EDITED}` }), DONE])).ms ?? 0;
  await lane.run(["extensions", "disable", "checkpoints"]);
  const without = await run();
  await lane.run(["extensions", "enable", "checkpoints"]);
  const before = lane.place.read(EDITED);
  const ms = (await run()) - without;
  await lane.run(["undo"]);
  if (lane.place.read(EDITED) !== before) throw new Error("the run could not be undone");
  return ms;
}

/** The design that was not chosen: git with a folder and index of its own, which copies every file at first. */
function shadowSnapshot(lane: Lane): number {
  const env = { GIT_DIR: lane.place.path("~/shadow"), GIT_WORK_TREE: lane.place.cwd };
  mkdirSync(env.GIT_DIR, { recursive: true });
  git(lane, ["init", "-q"], env);
  return git(lane, ["add", "-A"], env) + git(lane, ["write-tree"], env);
}

export const CHECKPOINT_WORKLOADS: Record<string, Workload> = {
  checkpoint: {
    work: "A warm snapshot of a repository of 50,000 files",
    offline: true,
    async run(lane) {
      repository(lane);
      const ms = (await added(lane)) / 2;
      return { ms, "ms for git status": git(lane, ["status"]), "ms for a shadow git": shadowSnapshot(lane) };
    },
  },
  "first-checkpoint": {
    work: "All that checkpoints add to the first run there",
    offline: true,
    async run(lane) {
      repository(lane);
      for (const folder of ["~/.pie/checkpoints", "~/shadow"])
        rmSync(lane.place.path(folder), { recursive: true, force: true });
      return { ms: await added(lane), "ms for a shadow git": shadowSnapshot(lane) };
    },
  },
};

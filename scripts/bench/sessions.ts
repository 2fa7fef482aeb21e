import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Entry } from "@pie/kernel";
import { call } from "@pie/testkit";
import { type Lane, PIE } from "./lane.ts";
import type { Workload } from "./workloads.ts";

const DONE = { text: "Finished." };
const SOURCE = Array.from({ length: 500 }, (_, i) => `export const value${i} = scale("größe", ${i});\n`).join("");

/** Has pie store a conversation that reads 20 kB once for each turn, and gives its file. */
async function seed(lane: Lane, turns: number): Promise<string> {
  lane.place.write({ "source.ts": SOURCE });
  const reads = Array.from({ length: turns }, (_, i) => call("read", { path: "source.ts", offset: i + 1 }));
  await lane.run(["--session-id", "seed", "Do the task."], [...reads, DONE]);
  const root = lane.place.path("~/.pie/sessions");
  return join(root, readdirSync(root)[0] ?? "", "seed.jsonl");
}

/** Once for each lane: 5,000 conversations of 100 kB in one folder, of which only the oldest says "needle". */
async function fill(lane: Lane): Promise<void> {
  if (existsSync(lane.place.path("~/.pie/sessions"))) return;
  const path = await seed(lane, 4);
  const stored = readFileSync(path, "utf8");
  writeFileSync(path, stored.replace("Do the task.", "Find the Needle."));
  for (let i = 1; i < 5000; i++) writeFileSync(join(dirname(path), `20270102-${100_000 + i}-k3x9f2.jsonl`), stored);
}

const among5000 = (work: string, args: string[], expected: string): Workload => ({
  work,
  offline: true,
  async run(lane) {
    await fill(lane);
    const { stdout, ...figures } = await lane.node([PIE, "sessions", ...args, "--json"]);
    if (!stdout.includes(expected)) throw new Error(`pie sessions ${args.join(" ")} did not print ${expected}`);
    return figures;
  },
});

/** It is compacted at its end, as one of this size would be, so the request is small and opening is what counts. */
const opening = (megabytes: number): Workload => ({
  work: `Continue a ${megabytes} MB conversation`,
  offline: true,
  async run(lane) {
    if (!existsSync(lane.place.path("~/.pie/sessions"))) {
      const path = await seed(lane, 1);
      const lines = readFileSync(path, "utf8").trim().split("\n").slice(1);
      const messages = lines.map((line): Entry => JSON.parse(line)).filter(({ kind }) => kind === "message");
      let [id, bytes] = [lines.length, 0];
      const append = (entry: Partial<Entry>): void => {
        const line = `${JSON.stringify({ ...entry, parent: id, id: ++id })}\n`;
        bytes += Buffer.byteLength(line);
        appendFileSync(path, line);
      };
      while (bytes < megabytes * 1e6) messages.forEach(append);
      append({ time: 0, kind: "reset", data: { reason: "Compacted.", messages: [id] } });
    }
    const figures = await lane.run(["-c", "Go on."], [DONE]);
    if (!lane.lastRequest.includes(DONE.text)) throw new Error("the past is missing from the request");
    return figures;
  },
});

export const SESSION_WORKLOADS: Record<string, Workload> = {
  "sessions-list": among5000("`pie sessions list` among 5,000 conversations", ["list"], '"total":5000'),
  "sessions-list-all": among5000("The same with `--all`", ["list", "--all"], '"total":5000'),
  "sessions-search": among5000("Search all 500 MB of them for one word", ["search", "needle"], "Find the Needle."),
  "open-50": opening(50),
  "open-200": opening(200),
};

// `npm run bench -- [workload…] [--runs N]` prints the table of docs/performance.md.
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { APIS, type Api } from "@pie/testkit";
import { CHECKPOINT_WORKLOADS } from "./checkpoints.ts";
import { type Figures, Lane } from "./lane.ts";
import { SESSION_WORKLOADS } from "./sessions.ts";
import { WORKLOADS as RUNS, type Workload } from "./workloads.ts";

const WORKLOADS = { ...RUNS, ...SESSION_WORKLOADS, ...CHECKPOINT_WORKLOADS };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "5" } },
});
const runs = Number(values.runs);

/** The median of each figure, after a run that fills the caches. */
async function measure(workload: Workload, api: Api): Promise<string> {
  const lane = await Lane.open(api);
  const samples: Figures[] = [];
  try {
    for (let run = 0; run <= runs; run++) samples.push(await workload.run(lane));
  } finally {
    lane.close();
  }
  const median = (unit: string): number | undefined =>
    samples
      .slice(1)
      .map((sample) => sample[unit] ?? 0)
      .sort((a, b) => a - b)[runs >> 1];
  return Object.keys(samples[0] ?? {})
    .map((unit) => `${median(unit)?.toFixed(0)} ${unit}`)
    .join(", ");
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}, median of ${runs}\n`);
console.log(`| Workload | Work | ${APIS.join(" | ")} |\n|---|---|${"---|".repeat(APIS.length)}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(WORKLOADS)) {
  const workload = WORKLOADS[name];
  if (!workload) throw new Error(`There is no workload "${name}". There are: ${Object.keys(WORKLOADS).join(", ")}.`);
  const cells: string[] = [];
  for (const api of APIS) cells.push(workload.offline && cells.length > 0 ? "" : await measure(workload, api));
  console.log(`| \`${name}\` | ${workload.work} | ${cells.join(" | ")} |`);
}

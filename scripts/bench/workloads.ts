import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { call, type Step } from "@pie/testkit";
import type { Figures, Lane } from "./lane.ts";

export interface Workload {
  work: string;
  /** It talks to no model, so one API is enough. */
  offline?: true;
  run(lane: Lane): Promise<Figures>;
}

const TASK = ["-p", "Do the task."];
const DONE: Step = { text: "Finished." };
const times = <T>(count: number, make: (i: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i));
const source = (lines: number): string =>
  times(lines, (i) => `export const v${randomBytes(5).toString("hex")} = ${i} * scale;\n`).join("");
const longAnswer = (): Step => ({ text: source(5000), deltaChars: 4 });

function demand(holds: boolean, complaint: string): void {
  if (!holds) throw new Error(complaint);
}

/** Calls that each read a new file, and a check that the last request held the end of the last one. */
function reads(lane: Lane, count: number, lines: number): { calls: NonNullable<Step["calls"]>; check: () => void } {
  const files = Object.fromEntries(times(count, (i) => [`f${i}.ts`, source(lines)]));
  lane.place.write(files);
  const mark = files[`f${count - 1}.ts`]?.slice(-30, -1) ?? "";
  return {
    calls: Object.keys(files).map((path) => ({ name: "read", args: { path } })),
    check: () => demand(lane.lastRequest.includes(mark), "a file is missing from the last request"),
  };
}

/** Writes a package with one tool, whose code leaves a mark if it is loaded, and gives its path. */
function toolPlugin(lane: Lane, name: string): string {
  const input = { type: "object", properties: { path: { type: "string", description: "What to work on." } } };
  const tools = {
    [`${name}_tool`]: {
      description: "Do one small, useful thing. Then more is said of how.",
      input,
      effects: ["read"],
    },
  };
  const json = { name, version: "1.0.0", pie: { kernel: ">=0.1.0", main: "index.cjs", tools } };
  lane.place.write({
    [`${name}/package.json`]: json,
    [`${name}/index.cjs`]: 'require("fs").writeFileSync("loaded", "")',
  });
  return `./${name}`;
}

const turns = (count: number): Workload => ({
  work: `${count} turns that each read 4 kB`,
  async run(lane) {
    const { calls, check } = reads(lane, count, 100);
    return lane.run(TASK, [...calls.map((one) => ({ calls: [one] })), DONE]).finally(check);
  },
});

export const WORKLOADS: Record<string, Workload> = {
  node: {
    work: "Node alone, for scale",
    offline: true,
    run: (lane) => lane.node([lane.place.path("~/memory.cjs")]).then(({ ms, MB }) => ({ ms, MB })),
  },
  version: { work: "`pie --version`", offline: true, run: (lane) => lane.run(["--version"]) },
  command: { work: "`pie models list`", offline: true, run: (lane) => lane.run(["models", "list"]) },
  oneshot: {
    work: "Launch, one answer, exit",
    run: async (lane) => ({ ...(await lane.run(TASK, [DONE])), "request bytes": lane.lastRequest.length }),
  },
  "100-plugins": {
    work: "The same with 100 tool plugins installed",
    async run(lane) {
      if (!existsSync(lane.place.path("p0")))
        await lane.run(["install", ...times(100, (i) => toolPlugin(lane, `p${i}`))]);
      const figures = await lane.run(TASK, [DONE]);
      demand(lane.lastRequest.includes("p99_tool"), "a plugin's tool is missing from the request");
      demand(!existsSync(lane.place.path("loaded")), "a plugin's code was loaded");
      return { ...figures, "request bytes": lane.lastRequest.length };
    },
  },
  install: {
    work: "`pie install npm:@pie/retry`, from the distribution",
    offline: true,
    async run(lane) {
      await lane.run(["remove", "retry"]);
      return lane.run(["install", "npm:@pie/retry"]);
    },
  },
  list: { work: "`pie list`, which loads and weighs every plugin", offline: true, run: (lane) => lane.run(["list"]) },
  turns: turns(200),
  "many-turns": turns(1000),
  shell: {
    work: "50 turns that each run a command",
    async run(lane) {
      const figures = await lane.run(TASK, [
        ...times(50, (i) => call("bash", { command: `echo $((7000000 + ${i}))` })),
        DONE,
      ]);
      demand(lane.lastRequest.includes("7000049"), "a command's output is missing from the last request");
      return figures;
    },
  },
  stream: { work: "A 200 kB answer in 50,000 deltas", run: (lane) => lane.run(TASK, [longAnswer()]) },
  "stream-json": {
    work: "The same with `--mode json`",
    run: (lane) => lane.run(["--mode", "json", ...TASK], [longAnswer()]),
  },
  "stream-rpc": {
    work: "The same with `--mode rpc`",
    run: (lane) => lane.run(["--mode", "rpc"], [longAnswer()], '{"type":"prompt","message":"Do the task."}\n'),
  },
  write: {
    work: "A 1 MB `write` in 50,000 deltas",
    async run(lane) {
      const [path, content] = [`${randomBytes(4).toString("hex")}.ts`, source(25_000)];
      const figures = await lane.run(TASK, [{ ...call("write", { path, content }), deltaChars: 20 }, DONE]);
      demand(lane.place.read(path) === content, "the file was not written");
      return figures;
    },
  },
  resume: {
    work: "Continue a 10 MB conversation",
    async run(lane) {
      const { calls, check } = reads(lane, 500, 500);
      await lane.run(TASK, [...times(25, (i) => ({ calls: calls.slice(i * 20, i * 20 + 20) })), DONE]);
      return lane.run(["-c", ...TASK], [DONE]).finally(check);
    },
  },
};

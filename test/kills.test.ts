import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { APIS, call, installed } from "@pie/testkit";
import fc from "fast-check";
import { expect, test } from "vitest";

const KILLS_PER_API = 100;
/** Each run resumes the one killed before it, so damage would pile up. */
const KILLS_PER_CONVERSATION = 10;

const script = (round) => [
  {
    thinking: "Look first.",
    text: "Reading.",
    calls: ["a.txt", "b.txt"].map((path) => ({ name: "read", args: { path } })),
  },
  {
    thinking: "Then write.",
    ...call("write", { path: `out/${round}.txt`, content: "line\u2028é\n".repeat(20) }),
    deltaChars: 200,
  },
  {
    calls: [
      { name: "bash", args: { command: "echo ran" } },
      { name: "read", args: { path: "a.txt" } },
    ],
  },
  // It never ends, so every run is killed.
  { last: true },
];

const withoutCacheMarks = (body) =>
  JSON.parse(JSON.stringify(body, (key, value) => (key === "cache_control" ? undefined : value)));

/** The Messages API joins neighbouring messages of one role, so it is the blocks that only grow. */
const blocksOf = ({ messages }) =>
  messages.flatMap((message) =>
    Array.isArray(message.content) ? message.content.map((block) => [message.role, block]) : [message],
  );

function storedEntries(pie, id) {
  const root = join(pie.home, "sessions");
  const name = readdirSync(root, { recursive: true }).find((path) => path.endsWith(`${id}.jsonl`));
  const lines = name ? readFileSync(join(root, name), "utf8").split("\n") : [];
  return lines.flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  });
}

/** Kills pie once it has made so many steps (events printed, requests sent) and so many microseconds more have passed. */
async function runUntilKilled(pie, id, round, [steps, microseconds]) {
  const { child, output, finished } = pie.start([
    "--mode",
    "json",
    "--event-detail",
    "full",
    "--session-id",
    id,
    `Task ${round}.`,
  ]);
  child.stdin.end();
  let made = 0;
  const advance = (count) => {
    if (child.killed || (made += count) < steps) return;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, microseconds / 1000);
    child.kill("SIGKILL");
  };
  child.stdout.on("data", (text) => advance(text.split("\n").length - 1));
  pie.server.replies = script(round).map(({ last, ...step }) => ({
    ...step,
    deliver(events, response) {
      advance(last ? Number.POSITIVE_INFINITY : 1);
      if (!last) response.end(events.join(""));
    },
  }));
  expect(await finished).toMatchObject({ code: null });
  return output.stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

test.concurrent.for(APIS)(
  "killed at 100 points on %s, pie keeps what was finished and its requests only grow",
  { timeout: 240_000 },
  async (api, { expect }) => {
    await using pie = await installed({ api, files: { "a.txt": "one\n", "b.txt": "two\n".repeat(500) } });
    const points = fc.sample(fc.noBias(fc.tuple(fc.integer({ min: 1, max: 58 }), fc.nat(3000))), {
      seed: APIS.indexOf(api) + 1,
      numRuns: KILLS_PER_API,
    });
    const lastEvents = new Set();
    for (let first = 0; first < points.length; first += KILLS_PER_CONVERSATION) {
      const id = `killed-${first}`;
      const announced = [];
      for (let round = first; round < first + KILLS_PER_CONVERSATION; round++) {
        const events = await runUntilKilled(pie, id, round, points[round]);
        lastEvents.add(events.at(-1).type);
        announced.push(...events.filter(({ entryId }) => entryId));
        const stored = new Map(storedEntries(pie, id).map((entry) => [entry.id, entry.data]));
        expect(announced.map(({ entryId }) => stored.get(entryId))).toEqual(announced.map(({ message }) => message));
      }
      pie.server.replies = ["Done."];
      expect(await pie.run(["--session-id", id, "Finish."])).toMatchObject({ code: 0, stdout: "Done.\n" });

      const requests = pie.server.requests.splice(0);
      expect(requests.flatMap(({ refusal }) => refusal ?? [])).toEqual([]);
      const bodies = requests
        .map(({ body }) => withoutCacheMarks(body))
        .map((body) => ({ ...body, messages: blocksOf(body) }));
      for (const [i, later] of bodies.slice(1).entries())
        expect({ ...later, messages: later.messages.slice(0, bodies[i].messages.length) }).toEqual(bodies[i]);
    }
    // The kills fell in requests, in replies and in tools.
    expect([...lastEvents]).toEqual(expect.arrayContaining(["message_start", "message_end", "tool_execution_start"]));
  },
);

/** Whether a small disk could be mounted on the folder, which takes root. */
function mountSmallDisk(folder) {
  try {
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=256k", "tmpfs", folder], { stdio: "ignore" });
    return true;
  } catch {
    return false;
  }
}

test("a full disk is reported before the run goes on, and nothing is lost once there is room", async () => {
  await using pie = await installed({ files: { "~/.pie/sessions/.keep": "", "big.txt": "some text\n".repeat(1500) } });
  const disk = pie.path("~/.pie/sessions");
  const mounted = mountSmallDisk(disk);
  try {
    if (mounted)
      writeFileSync(join(disk, "filler"), Buffer.alloc(statfsSync(disk).bavail * statfsSync(disk).bsize - 8192));
    const { child, output, finished } = pie.start(["--session-id", "full", "-"]);
    // Without root, a limit on the size of pie's files stands in for the disk.
    const limit = (bytes) => execFileSync("prlimit", ["--pid", String(child.pid), `--fsize=${bytes}:`]);
    if (!mounted) limit(8192);
    const held = new Promise((resolve) => {
      pie.server.replies = [
        call("read", { path: "big.txt" }),
        { text: "Done.", deliver: (events, response) => resolve(() => response.end(events.join(""))) },
      ];
    });
    child.stdin.end("Read it.");
    const answer = await held;
    await expect.poll(() => output.stderr).toMatch(mounted ? /not saved.*ENOSPC/ : /not saved.*EFBIG/);
    if (mounted) rmSync(join(disk, "filler"));
    else limit("unlimited");
    answer();
    expect(await finished).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(storedEntries(pie, "full").flatMap(({ data }) => data?.role ?? [])).toEqual([
      "user",
      "assistant",
      "tool",
      "assistant",
    ]);
  } finally {
    if (mounted) execFileSync("umount", ["--lazy", disk]);
  }
});

import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";

const WINDOW = 8000;
const TASK = "Port every module to the new API. Constraints: never touch vendor/, and keep the names of exports.";
const TOO_LONG = { error: { code: "context_length_exceeded", message: "The request exceeds the context window." } };

/** Has the server count each request itself, refuse one that is too long, and write summaries on demand. */
async function inSmallWindow({ steps, charsPerToken = 4, declared = WINDOW, files }) {
  const pie = await installed({ files });
  const { server } = pie;
  pie.write({ "~/.pie/models.json": server.modelsJson(undefined, { contextWindow: declared, maxTokens: 2000 }) });
  const counts = { refused: 0, summaries: 0 };
  server.replies.push("A script must not be empty.");
  server.replies.shift = () => {
    const { body } = server.requests.at(-1);
    const tokens = Math.ceil(JSON.stringify(body).length / charsPerToken);
    if (tokens > WINDOW) {
      counts.refused++;
      return { error: { status: 400, body: TOO_LONG } };
    }
    // These notes say nothing of the task, so whatever survives was kept by pie.
    const step = body.tools ? steps.shift() : { text: `Notes ${++counts.summaries}. ${"Work goes on. ".repeat(60)}` };
    const counted = (events) => events.join("").replace(/"prompt_tokens":\d+/, `"prompt_tokens":${tokens}`);
    return { ...step, deliver: (events, response) => response.end(counted(events)) };
  };
  return Object.assign(pie, { counts, last: () => JSON.stringify(server.requests.at(-1).body) });
}

const porting = (turns) => [
  call("write", { path: "first.ts", content: "export {};\n" }),
  ...Array.from({ length: turns - 2 }, (_, n) => call("read", { path: `m${n % 7}.ts`, offset: 1 + (n % 50) })),
  { text: "All ported." },
];
const modules = Object.fromEntries(
  [55, 60, 65, 70, 80, 90, 5000].map((lines, n) => [`m${n}.ts`, `export const a = ${n};\n`.repeat(lines)]),
);

test("1,000 turns in a window of 8,000 tokens end with the task and its constraints in the last request", async () => {
  const steps = porting(1000);
  await using pie = await inSmallWindow({ steps, files: modules });
  const { code, stdout } = await pie.run([TASK]);
  expect({ code, stdout, left: steps.length }).toEqual({ code: 0, stdout: "All ported.\n", left: 0 });
  expect(pie.counts.refused).toBe(0);
  expect(pie.counts.summaries).toBeGreaterThan(100);
  expect(pie.counts.summaries).toBeLessThan(300);
  expect(pie.server.requests.filter(({ refusal }) => refusal)).toEqual([]);
  expect(pie.server.requests.at(-1).body.messages).toContainEqual({ role: "user", content: TASK });
  expect(pie.last()).toContain("Files changed: first.ts");
}, 120_000);

test.each([
  ["counts twice the tokens that pie expects", { charsPerToken: 2 }],
  ["has a far smaller window than models.json says", { declared: 128_000 }],
])("a run ends though the server %s", async (_, server) => {
  await using pie = await inSmallWindow({ steps: porting(60), files: modules, ...server });
  expect(await pie.run([TASK])).toMatchObject({ code: 0, stdout: "All ported.\n" });
  expect(pie.last()).toContain(TASK);
});

test("a piped log of many windows is cut, with a warning, and the question stays", async () => {
  await using pie = await inSmallWindow({ steps: [{ text: "The disk." }] });
  const { code, stderr } = await pie.run(["Why did it fail?"], { input: `${"fine\n".repeat(400_000)}disk full` });
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("part of it was cut") });
  expect(pie.last()).toMatch(/Why did it fail\?.*characters were cut.*disk full/);
});

test("rules that fill the window stop the run with their name, and it goes on once they are shortened", async () => {
  await using pie = await inSmallWindow({ steps: [{ text: "Hi." }], files: { "AGENTS.md": "Be good. ".repeat(3000) } });
  const { code, stderr } = await pie.run(["Hello"]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/prompt and tools alone.*AGENTS\.md/s) });
  expect(pie.server.requests).toEqual([]);
  pie.write({ "AGENTS.md": "Be good." });
  expect(await pie.run(["-c", "Again"])).toMatchObject({ code: 0, stdout: "Hi.\n" });
});

test("/compact and /context work on a stored conversation, which then goes on from the summary", async () => {
  await using pie = await inSmallWindow({ steps: [...porting(7), { text: "Yes." }], files: modules });
  await pie.run([TASK]);
  const { stdout } = await pie.run(["-c", "/context"]);
  for (const row of [/^window +test\/scripted, of 8,000 /m, /^plugin +files /m, /^tool +read /m, /^file +m4.ts /m])
    expect(stdout).toMatch(row);
  expect(stdout).toMatch(/^cost +\$0\.0\d+ in all.*\ncache .* 0%$/m);

  const compacted = await pie.run(["-c", "/sessions/compact the exports"]);
  expect(compacted.stdout).toMatch(/Compacted from about [\d,]+ to [\d,]+ tokens, for \$0\.00\d+\./);
  expect(pie.last()).toContain("focus on: the exports");
  expect((await pie.run(["-c", "/context"])).stdout).toContain("of it for summaries");
  expect((await pie.run(["-c", "Sure?"])).stdout).toBe("Yes.\n");
  expect(pie.last()).toMatch(/Notes 1\..*All ported\..*Sure\?/);
});

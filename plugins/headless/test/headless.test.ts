import { setTimeout as sleep } from "node:timers/promises";
import { call, installed } from "@pie/testkit";
import { describe, expect, test } from "vitest";

const lines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const task = (pie) => pie.server.requests.at(-1).body.messages[1].content;
const echoes = (count) => Array.from({ length: count }, (_, i) => call("bash", { command: `echo ${i}` }));
const refused = { error: { status: 401, body: { error: { message: "Bad key." } } } };

describe("the task", () => {
  test.each([
    [["fix it"], "fix it"],
    [["fix", "the", "test"], "fix the test"],
    [["chat", "models", "list"], "models list"],
    [["-p", "trust"], "trust"],
    [["-m", "scripted", "chat", "hello"], "hello"],
    [["-mscripted", "go"], "go"],
    [["models list"], "models list"],
    [["help", "me", "fix", "this"], "help me fix this"],
    [["- one\n- two"], "- one\n- two"],
    [["--", "--help"], "--help"],
    [["/tmp is full"], "/tmp is full"],
  ])("%j is %j", async (args, expected) => {
    await using pie = await installed({ replies: ["Done."] });
    expect(await pie.run(args)).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
    expect(task(pie)).toBe(expected);
  });

  test("piped text follows it, or is it", async () => {
    await using pie = await installed({ replies: ["a", "b"] });
    await pie.run(["Explain."], { input: "\uFEFFa\tlog\n" });
    expect(task(pie)).toBe("Explain.\n\na\tlog\n");
    await pie.run(["-p"], { input: "Only this." });
    expect(task(pie)).toBe("Only this.");
  });

  test("an open, silent pipe does not hold it up, unless - asks to wait", async () => {
    await using pie = await installed({ replies: ["a", "b"] });
    const waiting = pie.start(["Explain.", "-"]);
    expect(await pie.start(["Go."]).finished).toMatchObject({
      code: 0,
      stdout: "a\n",
      stderr: expect.stringContaining("Nothing came"),
    });
    await sleep(300);
    waiting.child.stdin.end("late");
    await waiting.finished;
    expect(task(pie)).toBe("Explain.\n\nlate");
  });

  test.each([
    ["missing", [], "", 2, "needs a task"],
    ["binary", ["Go."], Buffer.from([1, 0, 2]), 1, "not text"],
    ["huge", ["Go."], "x".repeat(11 << 20), 1, "over 10 MB"],
  ])("that is %s is refused", async (_name, args, input, code, complaint) => {
    await using pie = await installed();
    expect(await pie.run(["-p", ...args], { input })).toMatchObject({
      code,
      stdout: "",
      stderr: expect.stringContaining(complaint),
    });
  });

  test("piped text that comes late steers the run", async () => {
    await using pie = await installed({
      replies: [call("bash", { command: "until [ -e go ]; do sleep 0.05; done" }), "Done."],
    });
    const { child, finished } = pie.start(["Why?"]);
    await expect.poll(() => pie.server.requests.length).toBe(1);
    child.stdin.end("late");
    await sleep(500);
    pie.write({ go: "" });
    await finished;
    expect(pie.server.requests[1].body.messages.at(-1).content).toBe("late");
  });

  test("may be a slash command", async () => {
    await using pie = await installed();
    expect(await pie.run(["/model"])).toEqual({ code: 0, stdout: "test/scripted\n", stderr: "" });
  });
});

describe("output", () => {
  const working = [{ text: "Let me look.", ...call("bash", { command: "printf '%05000d' 0" }) }, "The \x1b answer."];

  test("is the answer alone, and --raw-output adds no newline", async () => {
    await using pie = await installed({ replies: [...working, ...working] });
    expect(await pie.run(["Go."])).toEqual({ code: 0, stdout: "The \x1b answer.\n", stderr: "" });
    expect((await pie.run(["--raw-output", "Go."])).stdout).toBe("The \x1b answer.");
  });

  test("--json-output is one envelope, also on failure", async () => {
    await using pie = await installed({ replies: [...working, refused] });
    const data = {
      text: "The \x1b answer.",
      model: "test/scripted",
      turns: 2,
      sessionId: expect.any(String),
      usage: { cost: expect.any(Number) },
    };
    expect(lines((await pie.run(["--json-output", "Go."])).stdout)).toMatchObject([
      { v: 1, ok: true, kind: "chat", data },
    ]);
    const failed = await pie.run(["--json-output", "Go."]);
    expect([failed.code, ...lines(failed.stdout)]).toMatchObject([
      1,
      { v: 1, ok: false, kind: "chat", error: { code: "auth" } },
    ]);
  });

  test("events cut long tool output and say so, unless the detail is full", async () => {
    await using pie = await installed({ replies: [...working, ...working] });
    const result = async (...args) =>
      lines((await pie.run([...args, "Go."])).stdout).find((event) => event.type === "tool_execution_end").result;
    expect((await result("--json-events")).content).toEqual([
      { type: "text", text: "0".repeat(2000), truncated: true, fullLength: 5000 },
    ]);
    expect((await result("--mode", "json", "--event-detail", "full")).content).toEqual([
      { type: "text", text: "0".repeat(5000) },
    ]);
  });

  test("a refused key in JSON mode is an error event and exit 1", async () => {
    await using pie = await installed({ replies: [refused] });
    const { code, stdout, stderr } = await pie.run(["--mode", "json", "Go."]);
    expect([code, stderr]).toEqual([1, ""]);
    expect(lines(stdout)[0].type).toBe("session");
    expect(lines(stdout).slice(-2)).toMatchObject([
      { type: "agent_end", status: "failed" },
      { type: "error", code: "auth" },
    ]);
  });

  test("a slow reader gets all of a megabyte", async () => {
    await using pie = await installed({ replies: [{ text: "é".repeat(1 << 20), deltaChars: 1000 }] });
    const { child, finished } = pie.start(["--mode", "json", "Go."]);
    child.stdin.end();
    child.stdout.pause();
    await expect.poll(() => pie.server.requests.length).toBe(1);
    await sleep(500);
    child.stdout.resume();
    expect(lines((await finished).stdout).at(-1).reply.content[0].text).toHaveLength(1 << 20);
  });

  test("a reader that leaves stops the run quietly", async () => {
    await using pie = await installed({ replies: [call("bash", { command: "sleep 30" })] });
    const { child, finished } = pie.start(["--mode", "json", "Go."]);
    child.stdout.destroy();
    child.stdin.end();
    expect(await finished).toMatchObject({ code: 141, stderr: "" });
  });

  test.each([
    ["length", "cut off"],
    ["refusal", "refused"],
  ])("an answer that ends in %s is printed, and exits 1", async (stop, complaint) => {
    await using pie = await installed({ replies: [{ text: "Half", stop }] });
    expect(await pie.run(["Go."])).toMatchObject({
      code: 1,
      stdout: "Half\n",
      stderr: expect.stringContaining(complaint),
    });
  });
});

describe("limits", () => {
  test("--max-turns stops a run that needs more, which can then go on", async () => {
    await using pie = await installed({ replies: [...echoes(3), "Done."] });
    expect(await pie.run(["--max-turns", "2", "Go."])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("--max-turns 2"),
    });
    expect(pie.server.requests).toHaveLength(2);
    expect(await pie.run(["-c", "--max-turns", "2", "continue"])).toMatchObject({ code: 0, stdout: "Done.\n" });
  });

  test("--max-cost stops before the next request, and needs a price", async () => {
    await using pie = await installed({ replies: echoes(9) });
    const priced = (cost) => pie.write({ "~/.pie/models.json": pie.server.modelsJson(undefined, { cost }) });
    priced({ input: 1000, output: 0, cacheRead: 0, cacheWrite: 0 });
    expect((await pie.run(["--max-cost", "1", "Go."])).stderr).toContain("past --max-cost 1");
    expect(pie.server.requests).toHaveLength(2);
    priced(undefined);
    expect((await pie.run(["--max-cost", "1", "Go."])).stderr).toContain("needs the price");
    expect(pie.server.requests).toHaveLength(2);
  });
});

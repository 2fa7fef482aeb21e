import { Type, textOf, tool } from "@pie/kernel";
import retry from "@pie/retry";
import { call, harness } from "@pie/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { wired } from "../../../test/wire.ts";

const API = "openai-completions";
const failing = (status, headers, code) => ({ error: { status, headers, body: { error: { message: "No.", code } } } });

describe("a failed request", () => {
  test("is tried again, visibly, after a 500, a reset and a Retry-After that makes no sense", async () => {
    const reset = {
      text: "Half",
      deliver: (events, response) => response.write(events[1], () => response.socket.resetAndDestroy()),
    };
    await using pie = await wired(API, [failing(500), reset, failing(429, { "retry-after": "soon" }), "Done."], {
      retries: 5,
    });
    expect(textOf((await pie.prompt("Go.")).reply)).toBe("Done.");
    expect(pie.shown.map((view) => view.hint)).toEqual([1, 2, 3].map((n) => `Trying again in 0 s (${n} of 5).`));
  });

  test("is given up on after the set number of tries, and by no other layer", async () => {
    await using pie = await wired(API, Array(9).fill(failing(500)), { retries: 2 });
    expect((await pie.prompt("Go.")).error.code).toBe("server");
    expect(pie.server.requests).toHaveLength(3);
  });

  test.each([
    ["exhausted credit", failing(429, {}, "insufficient_quota")],
    ["a wrong key", failing(401)],
    ["a full context", failing(400, {}, "context_length_exceeded")],
    ["a wait of an hour", failing(429, { "retry-after": "3600" })],
  ])("is not tried again for %s", async (_name, step) => {
    await using pie = await wired(API, [step, "Done."], { retries: 5 });
    expect([(await pie.prompt("Go.")).status, pie.server.requests.length]).toEqual(["failed", 1]);
  });

  test("waits as long as Retry-After says, with a countdown that an abort ends", async () => {
    await using pie = await wired(API, [failing(429, { "retry-after": "20" })], { retries: 5 });
    const before = Date.now();
    const running = pie.prompt("Go.");
    await expect.poll(() => pie.shown).toMatchObject([{ hint: "Trying again in 20 s (1 of 5)." }]);
    expect(pie.shown[0].until).toBeGreaterThanOrEqual(before + 20_000);
    pie.conversation.abort();
    expect([(await running).status, pie.server.requests.length]).toEqual(["aborted", 1]);
  });
});

describe("a model that repeats itself", () => {
  let count = 0;
  const answering = (run) => tool({ description: "A tool.", input: Type.Object({}), effects: [], run });
  const tools = {
    a: answering(() => "same"),
    b: answering(() => "same"),
    wait: answering(() => (vi.setSystemTime(Date.now() + 1000), "not yet")),
    poll: answering(() => `try ${count++}`),
  };
  const scripted = (names) =>
    harness({ plugins: { retry, tools: { tools } }, replies: [...names.map((name) => call(name)), "Done."] });

  test("is told, and then stopped", async () => {
    await using pie = await scripted(Array(9).fill("a"));
    expect((await pie.prompt("Go.")).error).toMatchObject({ code: "repeating" });
    const told = pie.conversation.messages
      .filter((m) => m.role === "tool")
      .map((m) => textOf(m).includes("same result"));
    expect(told).toEqual([false, false, true, true, true]);
  });

  test("in a cycle is stopped too", async () => {
    await using pie = await scripted(Array(7).fill(["a", "b"]).flat());
    expect([(await pie.prompt("Go.")).error.code, pie.requests.length]).toEqual(["repeating", 10]);
  });

  test("while it waits for something gets more time", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    await using pie = await scripted(Array(12).fill("wait"));
    expect((await pie.prompt("Go.")).status).toBe("done");
  });

  test("with new results, or other work in between, is not", async () => {
    await using pie = await scripted([...Array(8).fill("poll"), ...Array(8).fill(["a", "poll"]).flat()]);
    expect((await pie.prompt("Go.")).status).toBe("done");
  });
});

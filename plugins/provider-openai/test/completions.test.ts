import { textOf } from "@pie/kernel";
import { call, sse } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import { wired } from "../../../test/wire.ts";

const API = "openai-completions";
const chunk = (delta, reason = null) => sse({ choices: [{ index: 0, delta, finish_reason: reason }] });
const raw = (...events) => ({ deliver: (_events, response) => response.end(`${events.join("")}data: [DONE]\n\n`) });
const part = (fields, name, args) => ({ ...fields, function: { name, arguments: args } });
const [START, END] = ['{"text":', '"a"}'];

describe("tool-call deltas from compatible servers", () => {
  test.each([
    ["no index", [part({ id: "x" }, "echo", START), part({}, undefined, END)], ["a"]],
    ["the first index is 1", [part({ index: 1, id: "x" }, "echo", START), part({ index: 1 }, undefined, END)], ["a"]],
    [
      "the id changes in mid-call",
      [part({ index: 0, id: "x" }, "echo", START), part({ index: 0, id: "y" }, undefined, END)],
      ["a"],
    ],
    ["the id changes and there is no index", [part({ id: "x" }, "echo", START), part({ id: "y" }, "echo", END)], ["a"]],
    [
      "the id is missing later",
      [part({ index: 0, id: "x" }, "echo", START), part({ index: 0, id: null }, null, END)],
      ["a"],
    ],
    ["there is never an id", [part({ index: 0 }, "echo", START + END)], ["a"]],
    [
      "the name is empty later",
      [part({ index: 0, id: "x" }, "echo", START), part({ index: 0, id: "" }, "", END)],
      ["a"],
    ],
    ["the name comes in every delta", [START, END, ""].map((args) => part({ index: 0, id: "x" }, "echo", args)), ["a"]],
    [
      "arguments come before the name",
      [part({ index: 0 }, undefined, START), part({ index: 0, id: "x" }, "echo", END)],
      ["a"],
    ],
    ["the whole call comes twice", [1, 2].map(() => part({ index: 0, id: "x" }, "echo", START + END)), ["a"]],
    [
      "a second call starts with its arguments",
      [part({ id: "x" }, "echo", START + END), part({ id: "y" }, "", '{"text":"}{"}'), part({}, "echo", "")],
      ["a", "}{"],
    ],
    ["arguments come as an object", [part({ index: 0, id: "x" }, "echo", { text: "a" })], ["a"]],
    [
      "every call has index 0",
      ["a", "b"].map((text) => part({ index: 0, id: text }, "echo", JSON.stringify({ text }))),
      ["a", "b"],
    ],
    [
      "two calls have neither index nor id",
      ["a", "b"].map((text) => part({}, "echo", JSON.stringify({ text }))),
      ["a", "b"],
    ],
    [
      "two calls share an id",
      ["a", "b"].map((text, index) => part({ index, id: "x" }, "echo", JSON.stringify({ text }))),
      ["a", "b"],
    ],
    [
      "two calls are interleaved",
      [
        part({ index: 0, id: "x" }, "echo", START),
        part({ index: 1, id: "y" }, "echo", START),
        part({ index: 0 }, "", END),
        part({ index: 1 }, "", '"b"}'),
      ],
      ["a", "b"],
    ],
  ])("%s", async (_name, deltas, expected) => {
    await using pie = await wired(API, [
      raw(...deltas.map((delta) => chunk({ tool_calls: [delta] })), chunk({}, "tool_calls")),
      "Done.",
    ]);
    expect((await pie.prompt("Go.")).status).toBe("done");
    expect(pie.conversation.messages.filter((m) => m.role === "tool").map(textOf)).toEqual(
      expected.map((text) => `echo ${text}`),
    );
  });
});

describe("the finish reason", () => {
  test("stop with a whole call goes on", async () => {
    await using pie = await wired(API, [
      raw(chunk({ tool_calls: [part({ index: 0, id: "x" }, "echo", "{}")] }, "stop")),
      "Done.",
    ]);
    expect(textOf((await pie.prompt("Go.")).reply)).toBe("Done.");
  });

  test("tool_calls with no calls ends", async () => {
    await using pie = await wired(API, [raw(chunk({ content: "All done." }, "tool_calls"))]);
    expect(await pie.prompt("Go.")).toMatchObject({ status: "done", reply: { stop: "end" } });
  });

  test("makes the reply whole, though the connection then breaks", async () => {
    const deliver = (_events, response) =>
      response.write(chunk({ content: "All." }, "stop"), () => response.socket.end());
    await using pie = await wired(API, [{ deliver }]);
    expect((await pie.prompt("Go.")).status).toBe("done");
  });

  test("[DONE] without one is a cut-off", async () => {
    await using pie = await wired(API, [raw(chunk({ content: "Half" }))]);
    expect((await pie.prompt("Go.")).error.code).toBe("cut_off");
  });
});

describe("usage", () => {
  const usageOf = async (...events) => {
    await using pie = await wired(API, [raw(chunk({ content: "Twelve chars" }, "stop"), ...events)]);
    return (await pie.prompt("Go.")).reply.usage;
  };
  const counts = { prompt_tokens: 1000, completion_tokens: 100 };

  test.each([
    [{ completion_tokens_details: { reasoning_tokens: 60 } }, { input: 1000, output: 40, reasoning: 60, cost: 0.0015 }],
    [
      { total_tokens: 1160, completion_tokens_details: { reasoning_tokens: 60 } },
      { output: 100, reasoning: 60 },
    ],
    [
      { prompt_tokens_details: { cached_tokens: 800, cache_write_tokens: 50 } },
      { input: 150, cacheRead: 800, cacheWrite: 50 },
    ],
    [{ prompt_cache_hit_tokens: 800 }, { input: 200, cacheRead: 800 }],
    [{ cached_tokens: 800 }, { input: 200, cacheRead: 800 }],
  ])("%j is counted once", async (extra, expected) => {
    expect(await usageOf(sse({ choices: [], usage: { ...counts, ...extra } }))).toMatchObject(expected);
  });

  test("is estimated when the server reports none", async () => {
    const usage = await usageOf();
    expect(usage).toMatchObject({ estimated: true, output: 3 });
    expect(usage.input).toBeGreaterThan(20);
  });
});

describe("the request", () => {
  const bodyFor = async (model, thinking) => {
    await using pie = await wired(API, [call("echo"), "Done."], { model });
    pie.conversation.thinking = thinking;
    await pie.prompt("Go.");
    return pie.server.requests[1].body;
  };

  test("names the output limit as the model's family wants", async () => {
    expect(await bodyFor({ id: "gpt-5.6-sol" })).toMatchObject({ max_completion_tokens: 32_000 });
    expect(await bodyFor({ id: "gpt-oss-20b" })).toMatchObject({ max_tokens: 32_000 });
  });

  test("leaves room in a small window for the input", async () => {
    expect((await bodyFor({ contextWindow: 8192, maxTokens: 8192 })).max_tokens).toBeLessThan(8192 - 30);
  });

  test("asks for effort only of a reasoning model, and as its quirks say", async () => {
    expect((await bodyFor({}, "high")).reasoning_effort).toBeUndefined();
    expect((await bodyFor({ reasoning: true }, "high")).reasoning_effort).toBe("high");
    expect((await bodyFor({ reasoning: true, compat: { reasoningEffort: "none" } }, "high")).reasoning_effort).toBe(
      "none",
    );
  });

  test("gives a server that demands reasoning_content an empty one", async () => {
    expect((await bodyFor({ id: "kimi-k3", reasoning: true })).messages[1].reasoning_content).toBe("");
    expect((await bodyFor({ id: "other", reasoning: true })).messages[1]).not.toHaveProperty("reasoning_content");
  });
});

import { definePlugin, PieError, Type, textOf, tool } from "@pie/kernel";
import { call, harness } from "@pie/testkit";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const tick = () => new Promise((resolve) => setTimeout(resolve, 2));
const said = (request) => request.messages.filter((m) => m.role === "user").map(textOf);
const results = (request) => request.messages.flatMap((m) => m.results ?? []);
const simple = (run, effects = []) =>
  tool({ description: "A tool.", input: Type.Object({ n: Type.Optional(Type.Number()) }), effects, run });
const withTools = (tools) => ({ mine: definePlugin({ tools }) });

describe("a run", () => {
  test("calls tools until the model answers, and announces each step", async () => {
    await using pie = await harness({
      plugins: withTools({ ping: simple(() => "pong") }),
      replies: [call("ping"), "Done."],
    });
    const { status, reply } = await pie.prompt("Go.");
    expect([status, textOf(reply)]).toEqual(["done", "Done."]);
    expect(results(pie.requests[1]).map(textOf)).toEqual(["pong"]);
    expect(pie.events.map((event) => event.type).join(" ")).toBe(
      "agent_start turn_start message_start message_end message_start message_update message_end " +
        "tool_execution_start tool_execution_end message_start message_end turn_end " +
        "turn_start message_start message_update message_end turn_end agent_end",
    );
  });

  test("events carry deltas, never the message so far", async () => {
    await using pie = await harness({ plugins: {}, replies: [{ text: "abcdef", deltaChars: 2 }] });
    await pie.prompt("Go.");
    expect(pie.events.filter((event) => event.type === "message_update")).toEqual(
      ["ab", "cd", "ef"].map((delta) => ({ type: "message_update", index: 0, part: "text", delta })),
    );
  });

  test("a second prompt during a run is refused", async () => {
    await using pie = await harness({ plugins: {}, replies: ["One."] });
    const running = pie.prompt("Go.");
    expect(() => pie.prompt("Again.")).toThrow("A task is running");
    await running;
  });

  test("a paused reply is continued", async () => {
    await using pie = await harness({ plugins: {}, replies: [{ text: "Wait", stop: "pause" }, "Done."] });
    expect(textOf((await pie.prompt("Go.")).reply)).toBe("Done.");
  });

  test("a failed reply is not logged, and the prompt is kept", async () => {
    await using pie = await harness({ plugins: {}, replies: [new PieError("auth", "No.")] });
    expect(await pie.prompt("Go.")).toMatchObject({
      status: "failed",
      error: { code: "auth", plugin: "scripted-model" },
    });
    expect(pie.conversation.messages.map((message) => message.role)).toEqual(["user"]);
  });

  test("a listener that throws does not fail it", async () => {
    await using pie = await harness({ plugins: {}, replies: ["Done."] });
    pie.conversation.subscribe(() => {
      throw new Error("broken screen");
    });
    expect((await pie.prompt("Go.")).status).toBe("done");
  });

  test("cost follows the price tier of the request", async () => {
    const free = { cacheRead: 0, cacheWrite: 0, output: 0 };
    const cost = { ...free, input: 1e6, tiers: [{ ...free, input: 2e6, inputTokensAbove: 500 }] };
    await using pie = await harness({ plugins: {}, replies: ["a", "b"], model: { cost } });
    const small = (await pie.prompt("Go.")).reply.usage;
    const large = (await pie.prompt("x".repeat(4000))).reply.usage;
    expect([small.cost, large.cost]).toEqual([small.input, large.input * 2]);
  });
});

describe("calls", () => {
  test("run in order, with neighbouring reads together", async () => {
    const steps = [];
    const traced = (effects) =>
      simple(async ({ n }) => {
        steps.push(`+${n}`);
        for (let i = n; i < 6; i++) await tick();
        steps.push(`-${n}`);
        return String(n);
      }, effects);
    const tools = { look: traced(["read"]), change: traced(["write"]), unknown: { ...traced([]), effects: undefined } };
    const calls = ["look", "look", "change", "unknown", "look"].map((name, n) => ({ name, args: { n } }));
    await using pie = await harness({ plugins: withTools(tools), replies: [{ calls }, "Done."] });
    await pie.prompt("Go.");
    expect(steps.slice(0, 2)).toEqual(["+0", "+1"]);
    expect(steps.slice(4).join(" ")).toBe("+2 -2 +3 -3 +4 -4");
    expect(results(pie.requests[1]).map(textOf)).toEqual(["0", "1", "2", "3", "4"]);
  });

  test("two that share an id both run, under distinct ids", async () => {
    const calls = [1, 2].map((n) => ({ name: "echo", args: { n }, id: "same" }));
    await using pie = await harness({
      plugins: withTools({ echo: simple(({ n }) => `${n}`) }),
      replies: [{ calls }, "Done."],
    });
    await pie.prompt("Go.");
    const answered = results(pie.requests[1]);
    expect(answered.map(textOf)).toEqual(["1", "2"]);
    expect(new Set(answered.map((result) => result.callId)).size).toBe(2);
  });

  test("the last one of a reply cut off by the output limit never runs, even if it parses", async () => {
    const ran = [];
    const calls = [1, 2].map((n) => ({ name: "act", args: { n } }));
    const plugins = withTools({ act: simple(({ n }) => String(ran.push(n))) });
    await using pie = await harness({ plugins, replies: [{ calls, stop: "length" }, "Done."] });
    await pie.prompt("Go.");
    expect(ran).toEqual([1]);
    expect(textOf(results(pie.requests[1])[1])).toContain("cut off");
  });

  test.each([
    [String.raw`{"text": "\usepackage{x}"}`, "not valid JSON"],
    ['{"n": 1', "not valid JSON"],
    ["[1]", "must be a JSON object"],
    ['{"n": 1, "extra": true}', "extra: Unknown key"],
    ['{"n": "many"}', 'n: Got string. Expected "number"'],
  ])("arguments %s get a precise error", async (args, complaint) => {
    await using pie = await harness({
      plugins: withTools({ act: simple(() => "ran") }),
      replies: [call("act", args), "Done."],
    });
    await pie.prompt("Go.");
    expect(results(pie.requests[1])).toMatchObject([
      { isError: true, content: [{ text: expect.stringContaining(complaint) }] },
    ]);
  });

  test.each([
    ["an unknown tool", {}, 'There is no tool named "act".'],
    ["a tool that throws", { act: simple(() => JSON.parse("{")) }, "The mine plugin failed"],
    ["a tool that returns nothing", { act: simple(() => undefined) }, "(empty)"],
    ["a tool that returns data", { act: simple(() => ({ a: 1 })) }, '{"a":1}'],
    ["a tool that returns half a character", { act: simple(() => "a\ud83d") }, "a\ufffd"],
  ])("%s gets one result that can be sent", async (_name, tools, text) => {
    await using pie = await harness({ plugins: withTools(tools), replies: [call("act"), "Done."] });
    expect((await pie.prompt("Go.")).status).toBe("done");
    expect(results(pie.requests[1]).map(textOf)).toEqual([expect.stringContaining(text)]);
  });
});

describe("queues", () => {
  const queued = async (modes) => {
    const busy = simple((_args, { conversation }) => {
      for (const text of ["f1", "f2"]) conversation.followUp(text);
      for (const text of ["s1", "s2"]) conversation.steer(text);
      return "ok";
    });
    await using pie = await harness({ plugins: withTools({ busy }), replies: [call("busy"), "a", "b", "c", "d"] });
    Object.assign(pie.conversation.queueModes, modes);
    await pie.prompt("Go.");
    return pie.requests.map((request) => said(request).slice(1).join(" "));
  };

  test("steering comes before the next step and follow-ups after the task, one at a time", async () => {
    expect(await queued({})).toEqual(["", "s1", "s1 s2", "s1 s2 f1", "s1 s2 f1 f2"]);
  });

  test("or all at once", async () => {
    expect(await queued({ steer: "all", followUp: "all" })).toEqual(["", "s1 s2", "s1 s2 f1 f2"]);
  });

  test("an abort hands back what the model never got", async () => {
    const stop = simple((_args, { conversation }) => {
      conversation.steer("steered");
      conversation.followUp("later");
      conversation.abort();
      return "ok";
    });
    await using pie = await harness({ plugins: withTools({ stop }), replies: [call("stop")] });
    const { status, unsent } = await pie.prompt("Go.");
    expect([status, ...unsent.map(textOf)]).toEqual(["aborted", "steered", "later"]);
  });
});

describe("abort", () => {
  test("during the second of three calls answers all three, and runs no more", async () => {
    const ran = [];
    const act = simple(
      async ({ n }, { conversation, signal }) => {
        ran.push(n);
        if (n === 2) conversation.abort();
        signal.throwIfAborted();
        return "ok";
      },
      ["exec"],
    );
    const calls = [1, 2, 3].map((n) => ({ name: "act", args: { n } }));
    await using pie = await harness({ plugins: withTools({ act }), replies: [{ calls }, "Done."] });
    await pie.prompt("Go.");
    await pie.prompt("Something else.");
    expect(ran).toEqual([1, 2]);
    expect(results(pie.requests[1]).map(textOf)).toEqual([
      "ok",
      "Interrupted by the user. The call may have had effects.",
      "Not run: the user interrupted.",
    ]);
  });

  test("does not wait for ever on a tool that ignores it", async () => {
    const deaf = simple((_args, { conversation }) => new Promise(() => conversation.abort()));
    await using pie = await harness({ plugins: withTools({ deaf }), replies: [call("deaf")] });
    expect((await pie.prompt("Go.")).status).toBe("aborted");
  });

  test("leaves the model its partial answer, and says that it was interrupted", async () => {
    await using pie = await harness({ plugins: {}, replies: [{ text: "First. Second.", deltaChars: 7 }, "Fine."] });
    const stop = pie.conversation.subscribe((event) => event.type === "message_update" && pie.conversation.abort());
    await pie.prompt("Go.");
    stop();
    await pie.prompt("Not that.");
    expect(textOf(pie.requests[1].messages[1])).toBe("First. \n[Interrupted by the user.]");
  });

  test("at any point leaves a valid history, and loses no message of the user's", async () => {
    const step = fc.record({
      thinking: fc.option(fc.constant("hmm"), { nil: undefined }),
      text: fc.constantFrom(undefined, " ", "Some words."),
      calls: fc.array(fc.record({ name: fc.constantFrom("look", "change", "nothing") }), {
        minLength: 1,
        maxLength: 3,
      }),
      deltaChars: fc.constant(4),
    });
    const slow = (effects) => simple(() => tick().then(() => "ok"), effects);
    const property = fc.asyncProperty(fc.array(step, { maxLength: 3 }), fc.nat(50), async (steps, abortAt) => {
      const plugins = withTools({ look: slow(["read"]), change: slow(["write"]) });
      await using pie = await harness({ plugins, replies: [...steps, "Done.", "Followed."] });
      const stop = pie.conversation.subscribe(() => pie.events.length === abortAt + 1 && pie.conversation.abort());
      const running = pie.prompt("First.");
      pie.conversation.followUp("Second.");
      const { unsent } = await running;
      stop();
      const logged = pie.conversation.log.branch.flatMap(({ kind, data }) => (kind === "message" ? data : []));
      const called = logged.flatMap((m) => m.content.filter((part) => part.type === "toolCall").map((part) => part.id));
      expect(logged.filter((m) => m.role === "tool").map((m) => m.callId)).toEqual(called);

      pie.replies.splice(0, Number.POSITIVE_INFINITY, "Again.");
      await pie.prompt("Third.");
      const { messages } = pie.requests.at(-1);
      expect([...said({ messages }).slice(0, -1), ...unsent.map(textOf)]).toEqual(["First.", "Second."]);
      for (const [i, message] of messages.entries()) {
        const ids = (message.content ?? []).filter((part) => part.type === "toolCall").map((part) => part.id);
        expect(messages[i + 1]?.results?.map((result) => result.callId) ?? []).toEqual(ids);
        expect((message.content ?? message.results).length).toBeGreaterThan(0);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

test("calls in a refused reply never run, and pauses do not go on for ever", async () => {
  const replies = [
    { calls: [{ name: "act" }, { name: "act" }], stop: "refusal" },
    ...Array(30).fill({ text: "…", stop: "pause" }),
  ];
  await using pie = await harness({ plugins: withTools({ act: simple(() => expect.unreachable()) }), replies });
  expect((await pie.prompt("Go.")).reply).toMatchObject({ stop: "refusal", content: [] });
  expect([(await pie.prompt("More.")).error.code, pie.requests.length]).toEqual(["repeating", 22]);
});

test("what a plugin gets wrong never reaches the log", async () => {
  const hooks = { input: (message) => ({ ...message, content: "text" }), request: ({ sections }) => ({ sections }) };
  const big = simple(() => ({ content: "ok", details: { size: 1n } }));
  await using pie = await harness({ plugins: { bad: { hooks, tools: { big } } }, replies: [call("big"), "Done."] });
  expect((await pie.prompt("Go.")).status).toBe("done");
  expect([said(pie.requests[1]), pie.requests[1].tools.length, results(pie.requests[1])[0].isError]).toEqual([
    ["Go."],
    1,
    true,
  ]);
  expect(pie.shown.map((view) => view.text.slice(0, 21))).toEqual(["The bad plugin failed", "The bad plugin failed"]);
});

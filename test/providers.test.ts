// What must hold for every provider.
import { setImmediate as tick } from "node:timers/promises";
import { Type, textOf, tool } from "@pie/kernel";
import { APIS, call, TEST_KEY } from "@pie/testkit";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { PNG, wired } from "./wire.ts";

const withoutMarks = (value) =>
  JSON.parse(JSON.stringify(value, (key, item) => (key === "cache_control" ? undefined : item)));
const picture = (data) =>
  tool({
    description: "A picture.",
    input: Type.Object({}),
    effects: [],
    run: () => ({ content: [{ type: "image", mimeType: "image/png", data }] }),
  });

afterEach(() => void vi.unstubAllEnvs());

describe.each(APIS)("%s", (api) => {
  test("streams thinking, text and calls, with usage and cost, over one connection", async () => {
    const calls = ["a", "b"].map((text) => ({ name: "echo", args: { text } }));
    await using pie = await wired(api, [{ thinking: "Let me see.", text: "Echoing.", calls, deltaChars: 3 }, "Done."]);
    const { reply } = await pie.prompt("Go.");
    expect(pie.conversation.messages.slice(1).map((message) => message.content)).toMatchObject([
      [
        { type: "thinking", text: "Let me see." },
        { type: "text", text: "Echoing." },
        { args: { text: "a" } },
        { args: { text: "b" } },
      ],
      [{ text: "echo a" }],
      [{ text: "echo b" }],
      [{ text: "Done." }],
    ]);
    expect(reply.usage.estimated).toBeUndefined();
    expect(reply.usage.cost).toBeCloseTo((reply.usage.input + reply.usage.output * 5) / 1e6, 12);
    expect(JSON.stringify(pie.server.requests[1].body)).toContain("Let me see.");
    expect(pie.server.requests[0].headers.authorization).toBe(`Bearer ${TEST_KEY}`);
    expect(pie.server.connections).toBe(1);
  });

  test("each request extends the one before", async () => {
    const steps = ["a", "b", "c"].map((text) => ({ thinking: "Hmm.", ...call("echo", { text }) }));
    await using pie = await wired(api, [...steps, "Done.", "Again."]);
    await pie.prompt("Go.");
    await pie.prompt("More.");
    const bodies = pie.server.requests.map(({ body }) => withoutMarks(body));
    expect(bodies).toHaveLength(5);
    for (const [i, earlier] of bodies.slice(0, -1).entries()) {
      expect({ ...bodies[i + 1], messages: bodies[i + 1].messages.slice(0, earlier.messages.length) }).toEqual(earlier);
    }
  });

  test("any split of the stream gives the same reply", async () => {
    const step = {
      thinking: "€ hmm",
      text: "naïve 🙂 text\n\ndata: x",
      calls: [{ name: "echo", args: { text: "漢\u2028" }, id: "c" }],
    };
    await using pie = await wired(api, []);
    const replyWith = async (deltaChars, sizes, newline) => {
      const deliver = async (events, response) => {
        const bytes = Buffer.from(events.join("").replaceAll("\n", newline));
        for (let at = 0, i = 0; at < bytes.length; i++) {
          response.write(bytes.subarray(at, (at += sizes[i % sizes.length])));
          await tick();
        }
        response.end();
      };
      pie.server.replies.push({ ...step, deltaChars, deliver }, "Done.");
      const conversation = pie.kernel.open();
      await conversation.prompt("Go.");
      return conversation.messages[1].content;
    };
    const whole = await replyWith(99, [1e6], "\n");
    expect(whole).toMatchObject([{ text: step.thinking }, { text: step.text }, { args: step.calls[0].args }]);
    const sizes = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 9 }),
      sizes,
      fc.constantFrom("\n", "\r\n"),
      async (...split) => {
        expect(await replyWith(...split)).toEqual(whole);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("a stream that closes cleanly before its end is retried, and its call never runs", async () => {
    const deliver = (events, response) => response.end(events.slice(0, -3).join(""));
    await using pie = await wired(api, [{ ...call("echo", { text: "partial" }), deliver }, "Done."], { retries: 1 });
    expect(textOf((await pie.prompt("Go.")).reply)).toBe("Done.");
    expect(pie.conversation.messages.map((message) => message.role)).toEqual(["user", "assistant"]);
    expect(pie.shown[0].text).toBe("The reply ended before it was complete.");
  });

  test("a write cut off by the output limit is answered, not run", async () => {
    await using pie = await wired(api, [{ ...call("echo", '{"text": "half of it'), stop: "length" }, "Done."]);
    expect((await pie.prompt("Go.")).status).toBe("done");
    expect(pie.conversation.messages[2]).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("cut off") }],
    });
  });

  test("a megabyte of arguments in 20-byte deltas arrives whole", async () => {
    const text = "0123456789".repeat(100_000);
    await using pie = await wired(api, [{ ...call("echo", { text }), deltaChars: 20 }, "Done."]);
    await pie.prompt("Go.");
    expect(textOf(pie.conversation.messages[2]) === `echo ${text}`).toBe(true);
  });

  test("an abort in mid-stream closes the connection, and the next prompt works", async () => {
    let closed = false;
    const deliver = (events, response) =>
      response.on("close", () => (closed = true)).write(events.slice(0, -3).join(""));
    await using pie = await wired(api, [{ thinking: "Hmm.", text: "Partial", deliver }, "Done."]);
    const stop = pie.conversation.subscribe((event) => event.part === "text" && pie.conversation.abort());
    expect((await pie.prompt("Go.")).status).toBe("aborted");
    stop();
    expect((await pie.prompt("More.")).status).toBe("done");
    expect(closed).toBe(true);
  });

  test("images go in prompts and in results", async () => {
    await using pie = await wired(api, [call("picture"), "Done."], { tools: { picture: picture(PNG) } });
    const { status } = await pie.prompt([
      { type: "text", text: "" },
      { type: "image", mimeType: "image/png", data: PNG },
    ]);
    expect(status).toBe("done");
    expect(JSON.stringify(pie.server.requests[1].body).split(PNG)).toHaveLength(3);
  });

  test("a rejected image is swapped for a note, and earlier ones stay", async () => {
    const tools = { good: picture(PNG), bad: picture("bm90IGEgcG5n") };
    await using pie = await wired(api, [call("good"), call("bad"), "Done.", "Again."], { tools });
    expect([(await pie.prompt("Go.")).status, (await pie.prompt("More.")).status]).toEqual(["done", "done"]);
    expect(pie.server.requests.filter((request) => request.refusal)).toHaveLength(1);
    expect(JSON.stringify(pie.server.requests.at(-1).body)).toMatch(/iVBOR.*An image was removed here/);
  });

  test("a history from another model is taken, whatever its ids and thinking", async () => {
    const other = APIS.find((name) => name !== api);
    const calls = [`${"x".repeat(300)}|fc_1`, "twice", "twice"].map((id, i) => ({
      name: "echo",
      args: { text: `${i}` },
      id,
    }));
    await using pie = await wired(other, [
      { thinking: "Private.", calls },
      { calls: calls.slice(1, 2) },
      "Done.",
      "One.",
      "Two.",
    ]);
    await pie.prompt("Go.");
    pie.conversation.model = pie.server.model(api, { id: "second" });
    await pie.prompt("More.");
    const again = pie.kernel.open({ model: pie.conversation.model, entries: pie.conversation.log.branch });
    await again.prompt("Yet more.");
    const [first, second] = pie.server.requests.slice(3).map(({ body }) => withoutMarks(body.messages));
    expect(pie.server.requests.map((request) => request.refusal).filter(Boolean)).toEqual([]);
    expect(JSON.stringify(first)).not.toContain("Private.");
    expect(second.slice(0, first.length)).toEqual(first);
  });

  test("a query in the base URL stays a query", async () => {
    await using pie = await wired(api, ["Done."]);
    pie.conversation.model = pie.server.model(api, { baseUrl: `${pie.server.url}/v1?api-version=1` });
    await pie.prompt("Go.");
    expect(pie.server.requests[0].url).toMatch(/^\/v1\/[a-z/]+\?api-version=1$/);
  });

  test("nothing from the environment reaches a host that it was not meant for", async () => {
    const names = ["ORG_ID", "PROJECT_ID", "ADMIN_KEY", "API_KEY", "AUTH_TOKEN"].flatMap((name) => [
      `OPENAI_${name}`,
      `ANTHROPIC_${name}`,
    ]);
    const env = Object.fromEntries(names.map((name) => [name, `leaked-${name}`]));
    env.OPENAI_CUSTOM_HEADERS = env.ANTHROPIC_CUSTOM_HEADERS = "x-secret: leaked\nauthorization: leaked";
    env.OPENAI_BASE_URL = env.ANTHROPIC_BASE_URL = "http://127.0.0.1:1";
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    await using pie = await wired(api, ["Keyed.", "Keyless."], { env, model: { headers: { "x-mine": "yes" } } });
    await pie.prompt("Go.");
    await pie.kernel.open({ model: pie.server.model(api, { provider: "keyless" }) }).prompt("Go.");
    const [keyed, keyless] = pie.server.requests.map((request) => request.headers);
    expect(JSON.stringify([keyed, keyless])).not.toContain("leaked");
    expect([keyed["x-mine"], keyless.authorization]).toEqual(["yes", undefined]);
  });
});

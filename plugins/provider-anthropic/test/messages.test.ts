import { call, sse } from "@pie/testkit";
import { expect, test } from "vitest";
import { wired } from "../../../test/wire.ts";

const API = "anthropic-messages";
const changed = (change) => (events, response) => response.end(change(events).join(""));

test("marks the system prompt, this request's end and the previous one's for the cache", async () => {
  await using pie = await wired(API, [call("echo", { text: "a" }), call("echo", { text: "b" }), "Done."]);
  await pie.prompt("Go.");
  const marked = ({ body }) => body.messages.flatMap(({ content }, i) => (content.at(-1).cache_control ? i : []));
  expect(pie.server.requests.map(marked)).toEqual([[0], [0, 2], [2, 4]]);
});

test("counts cached input apart, and takes the last of the cumulative counts", async () => {
  const usage = { input_tokens: 10, cache_read_input_tokens: 1000, cache_creation_input_tokens: 100, output_tokens: 1 };
  const last = { input_tokens: null, output_tokens: 50, output_tokens_details: { thinking_tokens: 30 } };
  const deliver = changed((events) => [
    sse({ type: "message_start", message: { usage } }, "message_start"),
    ...events.slice(1, -2),
    sse({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage: last }, "message_delta"),
    events.at(-1),
  ]);
  await using pie = await wired(API, [{ text: "Done.", deliver }]);
  const expected = { input: 10, cacheRead: 1000, cacheWrite: 100, output: 20, reasoning: 30, cost: 0.000485 };
  expect((await pie.prompt("Go.")).reply.usage).toEqual(expected);
});

test("thinking that the server rejects is dropped, once", async () => {
  const deliver = changed((events) =>
    events.map((event) => event.replace(/"signature":"[^"]+"/, '"signature":"stale"')),
  );
  await using pie = await wired(API, [
    { thinking: "Hmm.", ...call("echo"), deliver },
    { thinking: "Anew.", text: "Done." },
    "Again.",
  ]);
  await pie.prompt("Go.");
  expect((await pie.prompt("More.")).status).toBe("done");
  expect(pie.server.requests.map((request) => Boolean(request.refusal))).toEqual([false, true, false, false]);
  expect(JSON.stringify(pie.server.requests[3].body).match(/Hmm\.|Anew\./g)).toEqual(["Anew."]);
});

test("replays redacted and empty signed thinking, but not unsigned", async () => {
  const block = (index, content) =>
    sse({ type: "content_block_start", index, content_block: content }, "content_block_start");
  const extra = [
    block(8, { type: "redacted_thinking", data: "opaque" }),
    block(9, { type: "thinking", thinking: "x", signature: "" }),
  ];
  await using pie = await wired(API, [
    { thinking: "", ...call("echo"), deliver: changed((events) => events.toSpliced(1, 0, ...extra)) },
    "Done.",
  ]);
  expect((await pie.prompt("Go.")).status).toBe("done");
  expect(pie.server.requests[1].body.messages[1].content.map((part) => part.type)).toEqual([
    "redacted_thinking",
    "thinking",
    "tool_use",
  ]);
});

test.each([
  [
    "claude-opus-5-6",
    "high",
    { thinking: { type: "adaptive", display: "summarized" }, output_config: { effort: "high" } },
  ],
  ["claude-sonnet-4-6", undefined, { thinking: { type: "adaptive", display: "summarized" } }],
  ["claude-fable-5-2", "off", { output_config: { effort: "low" } }],
  ["claude-haiku-4-5", "max", { thinking: { type: "enabled", budget_tokens: 30_976 } }],
  ["claude-haiku-4-5", undefined, {}],
])("%s at level %s is asked to think in its own way", async (id, level, expected) => {
  await using pie = await wired(API, ["Done."], { model: { id, reasoning: true } });
  pie.conversation.thinking = level;
  await pie.prompt("Go.");
  const { thinking, output_config } = pie.server.requests[0].body;
  expect({ thinking, output_config }).toEqual(expected);
});

test.each(["refusal", "length"])("a reply that stops for %s says so", async (stop) => {
  await using pie = await wired(API, [{ text: "No.", stop }]);
  expect((await pie.prompt("Go.")).reply.stop).toBe(stop);
});

test("a base URL may end in /v1", async () => {
  await using pie = await wired(API, ["Done."]);
  pie.conversation.model = pie.server.model(API, { baseUrl: `${pie.server.url}/v1/` });
  expect((await pie.prompt("Go.")).status).toBe("done");
});

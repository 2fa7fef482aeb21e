import deferred from "@pie/deferred";
import { inline, Type, textOf, tool } from "@pie/kernel";
import { call, harness } from "@pie/testkit";
import { expect, test } from "vitest";

const greet = tool({
  description: "Greet someone, e.g. a friend. This second sentence costs nothing.",
  guide: "Be polite.",
  input: Type.Object({ name: Type.String() }),
  effects: ["net"],
  run: ({ name }) => `Hello, ${name}!`,
});
const tools = { tools: { greet, look: { ...greet, direct: true } } };
const offered = (request) => request.tools.map((spec) => spec.name);

test("a tool costs one line, and its code stays unloaded even when its schema is asked for", async () => {
  const plugins = { deferred, tools: { ...tools, setup: () => expect.unreachable() } };
  await using pie = await harness({ plugins, replies: ["Done."] });
  await pie.prompt("Go.");
  expect(offered(pie.requests[0])).toEqual(["look", "use_tool"]);
  expect(pie.requests[0].tools[1].description.split("\n").slice(1)).toEqual(["greet: Greet someone, e.g. a friend."]);
  expect((await pie.call("use_tool", { name: "greet" })).text).toMatch(
    /second sentence.*Be polite.*"required":\["name"\]/s,
  );
  expect(pie.shown).toEqual([]);
});

test.each([{ name: "Ada" }, '{"name": "Ada"}'])("args %j run the tool, and gates see that tool", async (args) => {
  const seen = [];
  const guard = { hooks: { gate: ({ name, effects }) => void seen.push({ name, effects }) } };
  await using pie = await harness({ plugins: { deferred, tools, guard } });
  expect((await pie.call("use_tool", { name: "greet", args })).text).toBe("Hello, Ada!");
  expect(seen).toEqual([{ name: "greet", effects: [{ kind: "net" }] }]);
});

test.each([
  [{ name: "greet", args: { nom: "Ada" } }, /nom: Unknown key.*Schema: .*"required":\["name"\]/s],
  [{ name: "greet", who: "Ada" }, /who: Unknown key/],
  [{ name: "gret" }, /There are: greet, look, use_tool/],
  [{ name: "gret", args: {} }, /no tool named "gret"/],
])("%j gets told what is wrong", async (args, complaint) => {
  await using pie = await harness({ plugins: { deferred, tools } });
  expect(await pie.call("use_tool", args)).toMatchObject({ isError: true, text: expect.stringMatching(complaint) });
});

test("settings choose what is direct", async () => {
  const settings = { deferred: { direct: ["greet"], deferred: ["look"] } };
  await using pie = await harness({ plugins: { deferred, tools }, settings, replies: ["Done."] });
  await pie.prompt("Go.");
  expect(offered(pie.requests[0])).toEqual(["greet", "use_tool"]);
});

test("tools that come or go in mid-conversation change no earlier byte", async () => {
  const replies = ["a", call("use_tool", { name: "wave", args: { name: "Ada" } }), "b"];
  await using pie = await harness({ plugins: { deferred, tools }, replies });
  await pie.prompt("One.");
  await pie.kernel.plugins.set([
    ...pie.kernel.plugins.sources.slice(0, 2),
    inline("late", { tools: { wave: { ...greet, direct: true } } }),
  ]);
  await pie.prompt("Two.");
  const [first, , last] = pie.requests;
  expect({ ...last, messages: last.messages.slice(0, 1) }).toEqual(first);
  expect(last.messages.filter((message) => message.from).map(textOf)).toEqual([
    expect.stringContaining("use_tool also runs:\nwave: Greet someone, e.g. a friend.\nNo longer available: greet."),
  ]);
  expect(textOf(last.messages.at(-1).results[0])).toBe("Hello, Ada!");
});

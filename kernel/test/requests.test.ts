import { definePlugin, inline, Type, textOf, tool } from "@pie/kernel";
import { call, harness } from "@pie/testkit";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const ping = tool({ description: "Ping.", input: Type.Object({}), effects: [], run: () => "pong" });
const saying = (name, text) =>
  definePlugin({ hooks: { request: (offer) => ({ ...offer, sections: { ...offer.sections, [name]: text() } }) } });
const kinds = (pie) => pie.conversation.log.branch.map((entry) => entry.kind);
const resumed = (pie, entries = pie.conversation.log.branch) =>
  pie.kernel.open({ model: pie.conversation.model, entries: JSON.parse(JSON.stringify(entries)) });

function expectExtends(later, earlier) {
  expect({ ...later, messages: later.messages.slice(0, earlier.messages.length) }).toEqual(earlier);
}

describe("requests only grow", () => {
  test("a section that changes in mid-run arrives as a message", async () => {
    let mode = "Mode: plan";
    const flip = { ...ping, run: () => (mode = "Mode: act") };
    const plugins = { mode: saying("mode", () => mode), tools: { tools: { flip } } };
    await using pie = await harness({ plugins, replies: [call("flip"), call("flip"), "Done.", "Done."] });
    await pie.prompt("Go.");
    mode = "";
    await pie.prompt("More.");
    for (const i of [1, 2, 3]) expectExtends(pie.requests[i], pie.requests[i - 1]);
    expect(pie.requests[3].system).toBe("Mode: plan");
    expect(pie.requests[3].messages.filter((m) => m.from === "kernel").map(textOf)).toEqual([
      '<system-update of="mode">\nMode: act\n</system-update>',
      '<system-update of="mode">\nNo longer applies.\n</system-update>',
    ]);
  });

  test("a resumed conversation sends the same past, whatever the plugins now say", async () => {
    let date = "Monday";
    const plugins = { date: saying("date", () => date), tools: { tools: { ping } } };
    await using pie = await harness({ plugins, replies: [{ thinking: "Hmm.", ...call("ping") }, "Done.", "Again."] });
    await pie.prompt("Go.");
    date = "Tuesday";
    await resumed(pie).prompt("More.");
    expectExtends(pie.requests[2], pie.requests[1]);
  });

  test("a context tap may add to the end for free", async () => {
    const note = { role: "user", from: "notes", content: [{ type: "text", text: "A note." }] };
    await using pie = await harness({
      plugins: { notes: { hooks: { context: (all) => [...all, note] } } },
      replies: ["a", "b"],
    });
    await pie.prompt("One.");
    await pie.prompt("Two.");
    expectExtends(pie.requests[1], pie.requests[0]);
    expect(kinds(pie)).not.toContain("reset");
  });

  test("any activation order gives the same request", async () => {
    const names = ["a", "b", "c", "d", "e"];
    const plugin = (name) => ({
      hooks: { ...saying(name, () => `Section ${name}`).hooks, input() {} },
      tools: { [`tool_${name}`]: ping },
      setup: (pie) => void pie.addTool(`found_${name}`, ping),
    });
    const requestAfter = async (order, delays) => {
      await using pie = await harness({ plugins: {}, replies: ["Done."] });
      const sources = names.map((name, i) => {
        const source = inline(name, plugin(name));
        return { ...source, load: () => new Promise((resolve) => setTimeout(resolve, delays[i])).then(source.load) };
      });
      await pie.kernel.plugins.set([...pie.kernel.plugins.sources, ...sources]);
      await Promise.all(order.map((name) => pie.call(`tool_${name}`)));
      await pie.prompt("Go.");
      return pie.requests[0];
    };
    const expected = await requestAfter(names, []);
    expect(expected.tools).toHaveLength(10);
    const delays = fc.array(fc.nat(3), { minLength: 5, maxLength: 5 });
    const property = fc.asyncProperty(fc.shuffledSubarray(names), delays, async (order, waits) => {
      expect(await requestAfter(order, waits)).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe("a reset", () => {
  test("is logged, drops thinking, renews the system prompt and survives a resume", async () => {
    let text = "Old";
    const replies = [{ thinking: "Hmm.", text: "a" }, "b", "c", "d"];
    await using pie = await harness({ plugins: { p: saying("p", () => text) }, replies });
    await pie.prompt("One.");
    text = "New";
    await pie.prompt("Two.");
    pie.conversation.reset("testing");
    await pie.prompt("Three.");
    expect(pie.requests[2].system).toBe("New");
    expect(pie.requests[2].messages.flatMap((m) => m.content.map((part) => part.text))).toEqual([
      "One.",
      "a",
      "Two.",
      "b",
      "Three.",
    ]);
    expect(pie.conversation.log.last("reset").messages.every(Number.isInteger)).toBe(true);
    await resumed(pie).prompt("Four.");
    expectExtends(pie.requests[3], pie.requests[2]);
  });

  test("follows from a context tap that rewrites the past", async () => {
    const prune = { hooks: { context: (all) => (all.length > 2 ? all.slice(-1) : undefined) } };
    await using pie = await harness({ plugins: { prune }, replies: ["a", "b"] });
    await pie.prompt("One.");
    await pie.prompt("Two.");
    expect(pie.requests[1].messages.map(textOf)).toEqual(["Two."]);
    expect(kinds(pie).join(" ")).toBe("message offer message message reset offer message");
  });

  test("follows from a new tool in the offer, but not from a removed one", async () => {
    await using pie = await harness({ plugins: { one: { tools: { ping } } }, replies: ["a", "b", "c"] });
    const [model] = pie.kernel.plugins.sources;
    await pie.prompt("One.");
    await pie.kernel.plugins.set([model]);
    await pie.prompt("Two.");
    expectExtends(pie.requests[1], pie.requests[0]);
    await pie.kernel.plugins.set([model, inline("two", { tools: { pong: ping } })]);
    await pie.prompt("Three.");
    expect(pie.requests[2].tools.map((spec) => spec.name)).toEqual(["pong"]);
    expect(kinds(pie)).toContain("reset");
  });
});

describe("a stored log", () => {
  const stored = async () => {
    const calls = [{ name: "ping" }, { name: "ping" }];
    const pie = await harness({ plugins: { one: { tools: { ping } } }, replies: [{ calls }, "Done.", "Again."] });
    await pie.prompt("Go.");
    return pie;
  };
  const shape = (request) => request.messages.map((m) => (m.results ? m.results.map(textOf) : m.role));

  test("that ends in mid-call tells the model that the call may have had effects", async () => {
    await using pie = await stored();
    await resumed(pie, pie.conversation.log.branch.slice(0, 4)).prompt("More.");
    expect(shape(pie.requests[2])).toEqual([
      "user",
      "assistant",
      ["pong", expect.stringContaining("may have had effects")],
      "user",
    ]);
  });

  test("that lost a call drops only that and its results", async () => {
    await using pie = await stored();
    await resumed(pie, pie.conversation.log.branch.toSpliced(2, 1)).prompt("More.");
    expect(pie.requests[2].messages.map(textOf)).toEqual(["Go.", "Done.", "More."]);
  });

  test("keeps entries of unknown kinds, and a plugin's state follows the branch", async () => {
    await using pie = await harness({ plugins: {} });
    const { log } = pie.conversation;
    const first = log.append("counter", 1);
    log.append("counter", 2);
    expect(resumed(pie).log.last("counter")).toBe(2);
    log.moveTo(first.id);
    expect(log.last("counter")).toBe(1);
    expect(log.append("counter", 3)).toMatchObject({ id: 3, parent: 1 });
  });
});

test("a model without vision gets a note for an image, and no part is ever blank", async () => {
  await using pie = await harness({ plugins: {}, replies: ["a"], model: { input: ["text"] } });
  await pie.prompt([
    { type: "text", text: " " },
    { type: "image", mimeType: "image/png", data: "AAAA" },
  ]);
  expect(pie.requests[0].messages[0].content).toEqual([{ type: "text", text: expect.stringContaining("cannot see") }]);
});

import { describe as manifestOf, inline, PieError, Type, textOf, tool } from "@pie/kernel";
import { call, harness } from "@pie/testkit";
import { describe, expect, test } from "vitest";

const act = (effects, run = () => "ran") =>
  tool({ description: "Act.", input: Type.Object({ n: Type.Optional(Type.Number()) }), effects, run });
const notices = (pie) => pie.shown.map((view) => view.text);
const add = (pie, ...sources) => pie.kernel.plugins.set([...pie.kernel.plugins.sources, ...sources]);
const never = () => new Promise(() => {});

describe("loading", () => {
  test("code loads on first use, and once", async () => {
    let loads = 0;
    const lazy = { tools: { act: act([]) }, setup: () => void (loads += 1) };
    await using pie = await harness({ plugins: { lazy }, replies: ["Done."] });
    await pie.prompt("Go.");
    expect([loads, pie.requests[0].tools.length]).toEqual([0, 1]);
    await Promise.all([pie.call("act"), pie.call("act")]);
    expect(loads).toBe(1);
  });

  test("a tap's plugin waits for its condition", async () => {
    const loaded = [];
    const tapping = (name, hook, when) => ({
      hooks: { [hook]: { when, run() {} } },
      setup: () => void loaded.push(name),
    });
    const plugins = {
      tools: { tools: { look: act(["read"]), change: act(["write"]) } },
      effect: tapping("effect", "result", { effect: ["write"] }),
      entry: tapping("entry", "request", { entry: ["plan"] }),
      event: tapping("event", "event", { event: ["tool_execution_update"] }),
      flag: tapping("flag", "request", { flag: ["plan"] }),
      setting: tapping("setting", "request", { setting: ["on"] }),
    };
    await using pie = await harness({ plugins, replies: [call("look"), "a", call("change"), "b"] });
    await pie.prompt("Look.");
    expect(loaded).toEqual([]);
    pie.conversation.log.append("plan", true);
    Object.assign(pie.kernel.launch, { flags: { plan: true }, settings: { setting: { on: 1 } } });
    await pie.prompt("Change.");
    expect(loaded).toEqual(["entry", "flag", "setting", "effect"]);
  });

  test("a plugin that hangs is named, rolled back and skipped", async () => {
    const undone = [];
    const hangs = {
      hooks: { input() {} },
      setup(pie) {
        pie.addTool("half", act([]));
        pie.onUnload(() => undone.push("timer"));
        return never();
      },
    };
    await using pie = await harness({ plugins: { hangs }, replies: ["a", "b"] });
    pie.kernel.plugins.loadSeconds = 0.05;
    expect([(await pie.prompt("One.")).status, (await pie.prompt("Two.")).status]).toEqual(["done", "done"]);
    expect(notices(pie)).toEqual(["The hangs plugin did not load: it was still loading after 0.05 s"]);
    expect([undone, pie.requests[0].tools]).toEqual([["timer"], []]);
  });

  test("unloading undoes tools, taps, services and the plugin's own steps", async () => {
    const seen = [];
    const guest = {
      hooks: { input: () => void seen.push("tap") },
      services: { thing: () => "thing" },
      setup(pie) {
        pie.addTool("found", act([]));
        pie.onUnload(() => seen.push("first"));
        pie.onUnload(() => seen.push("second"));
      },
    };
    await using pie = await harness({ plugins: { guest }, replies: ["a", "b"] });
    await pie.prompt("One.");
    expect((await pie.call("found")).text).toBe("ran");
    await pie.kernel.plugins.set(pie.kernel.plugins.sources.slice(0, 1));
    await pie.prompt("Two.");
    expect(seen).toEqual(["tap", "second", "first"]);
    expect((await pie.call("found")).isError).toBe(true);
    expect(await pie.kernel.optional("thing")).toBeUndefined();
  });

  test("a later plugin replaces a tool", async () => {
    const plugins = { first: { tools: { act: act([]) } }, second: { tools: { act: act([], () => "mine") } } };
    await using pie = await harness({ plugins });
    expect((await pie.call("act")).text).toBe("mine");
  });

  test.each([
    [undefined, "default export"],
    [{ tool: {} }, 'cannot have "tool"'],
    [{ commands: { "": { description: "x", run() {} } } }, 'the name of commands[""]'],
    [{ tools: { "a b": act([]) } }, 'the name of tools["a b"]'],
    [{ tools: { a: { ...act([]), description: undefined } } }, "has no description"],
    [{ tools: { a: { ...act([]), input: Type.String() } } }, "is not a Type.Object"],
    [{ tools: { a: { ...act([]), run: undefined } } }, "has no run function"],
    [{ tools: { a: act(["delete"]) } }, "must list read, write, exec or net"],
    [{ hooks: { gates() {} } }, 'the name of hooks["gates"]'],
    [{ hooks: { gate: { when: { flag: "plan" }, run() {} } } }, "must be a list"],
    [{ hooks: { gate: { when: { effect: ["writes"] }, run() {} } } }, "must list read, write, exec or net"],
  ])("a bad definition is refused: %#", (plugin, complaint) => {
    expect(() => manifestOf(plugin)).toThrow(complaint);
  });
});

describe("services", () => {
  test("one is made once, however many ask", async () => {
    let made = 0;
    await using pie = await harness({ plugins: { maker: { services: { count: async () => ++made } } } });
    expect(await Promise.all([pie.kernel.service("count"), pie.kernel.service("count")])).toEqual([1, 1]);
  });

  test("a missing or doubled one is reported from the manifests, with the command that mends it", async () => {
    const broken = { load: () => expect.unreachable() };
    await using pie = await harness({ plugins: {} });
    const offers = { services: { exec: {} } };
    await add(
      pie,
      { ...broken, name: "user", manifest: { needs: { http: "@pie/http" } } },
      { ...broken, name: "one", manifest: offers },
      { ...broken, name: "two", manifest: offers },
    );
    expect(pie.kernel.plugins.problems().map((error) => error.toJSON())).toMatchObject([
      { code: "missing_service", plugin: "user", hint: "Run: pie install npm:@pie/http" },
      { code: "doubled_service", plugin: "one", hint: "Run: pie extensions disable one" },
    ]);
  });
});

describe("gates", () => {
  const gated = (gates) => harness({ plugins: { tools: { tools: { act: act(["exec"]) } }, ...gates } });

  test("see the call rewritten, validated and frozen, with its effects", async () => {
    let seen;
    const hooks = { call: (made) => ({ ...made, args: { n: "2" } }), gate: (checked) => void (seen = checked) };
    await using pie = await gated({ watcher: { hooks } });
    await pie.call("act");
    expect(seen).toMatchObject({ name: "act", args: { n: 2 }, effects: [{ kind: "exec" }] });
    expect(() => (seen.args.n = 3)).toThrow("read only");
  });

  test.each([
    ["denies", () => ({ deny: "not today" }), "not today"],
    ["throws", () => JSON.parse("{"), "The z plugin failed"],
    ["returns false", () => false, "its gate tap returned false"],
    ["returns something else", () => "no", 'its gate tap returned "no"'],
  ])("one that %s wins over one that allows", async (_name, gate, reason) => {
    await using pie = await gated({ a: { hooks: { gate() {} } }, z: { hooks: { gate } } });
    expect(await pie.call("act")).toMatchObject({ isError: true, text: expect.stringContaining(reason) });
  });

  test("one that fails to load denies", async () => {
    await using pie = await gated({});
    await add(pie, {
      ...inline("guard", { hooks: { gate() {} } }),
      load: () => Promise.reject(new Error("no such file")),
    });
    expect((await pie.call("act")).text).toBe("Denied: The guard plugin did not load: no such file");
  });

  test("one for an effect also sees a tool that declares none", async () => {
    const gate = { when: { effect: ["write"] }, run: () => ({ deny: "no" }) };
    await using pie = await harness({
      plugins: { p: { tools: { any: act(undefined), pure: act([]) }, hooks: { gate } } },
    });
    expect([(await pie.call("any")).text, (await pie.call("pure")).text]).toEqual(["Denied: no", "ran"]);
  });

  test("can ask, and learn that nobody is there", async () => {
    const gate = async (_call, { ask }) => {
      const answer = await ask({ type: "choice", title: "Run it?", options: [{ value: "yes", label: "Yes" }] });
      return answer.value === "yes" ? undefined : { deny: answer.status };
    };
    await using pie = await harness({
      plugins: { p: { tools: { act: act(["exec"]) }, hooks: { gate } } },
      answers: ["yes"],
    });
    expect([(await pie.call("act")).text, (await pie.call("act")).text]).toEqual(["ran", "Denied: unavailable"]);
  });
});

describe("taps", () => {
  const appending = (text, order) => ({
    hooks: {
      input: { order, run: (message) => ({ ...message, content: [...message.content, { type: "text", text }] }) },
    },
  });

  test("run by order, then by name", async () => {
    await using pie = await harness({
      plugins: { c: appending("c"), b: appending("b"), a: appending("a", 1) },
      replies: ["Done."],
    });
    await pie.prompt("0");
    expect(textOf(pie.requests[0].messages[0])).toBe("0\nb\nc\na");
  });

  test.each(["input", "context", "request", "call", "result", "settle", "event"])(
    "a broken %s tap is named once and passed over",
    async (hook) => {
      const plugins = { tools: { tools: { act: act([]) } }, bad: { hooks: { [hook]: () => JSON.parse("{") } } };
      await using pie = await harness({ plugins, replies: [call("act"), call("act"), "Done."] });
      expect((await pie.prompt("Go.")).status).toBe("done");
      expect(textOf(pie.requests[2].messages[2].results[0])).toBe("ran");
      expect(notices(pie)).toEqual([expect.stringContaining("The bad plugin failed")]);
    },
  );

  test("a PieError from a tap stops the run, and the input is handed back", async () => {
    const input = () => Promise.reject(new PieError("budget", "Too dear."));
    await using pie = await harness({ plugins: { limit: { hooks: { input } } } });
    const { error, unsent } = await pie.prompt("Go.");
    expect([error, unsent.map(textOf)]).toEqual([{ code: "budget", message: "Too dear.", plugin: "limit" }, ["Go."]]);
  });

  test("settle gives the model more to do, and failure tries again", async () => {
    const more = { role: "user", from: "p", content: [{ type: "text", text: "Run the tests." }] };
    const hooks = { settle: (reply) => (textOf(reply) === "a" ? more : undefined), failure: () => "retry" };
    await using pie = await harness({
      plugins: { p: { hooks } },
      replies: ["a", new PieError("server", "Oops."), "b"],
    });
    await pie.prompt("Go.");
    expect(pie.conversation.messages.map(textOf)).toEqual(["Go.", "a", "Run the tests.", "b"]);
  });

  test("an observer that loads slowly gets every event in order, and blocks nothing", async () => {
    const seen = [];
    let release;
    const slow = {
      hooks: { event: (event) => void seen.push(event) },
      setup: () => new Promise((resolve) => (release = resolve)),
    };
    await using pie = await harness({ plugins: { slow }, replies: ["Done."] });
    await pie.prompt("Go.");
    expect(seen).toEqual([]);
    release();
    await expect.poll(() => seen).toEqual(pie.events);
  });
});

test("wrappers of a service stack in order, are made once, and go with their plugin", async () => {
  let made = 0;
  const wrapping = (mark) => ({ wraps: { word: (inner) => `${inner}${mark}${++made}` } });
  await using pie = await harness({
    plugins: { base: { services: { word: () => "x" } }, a: wrapping("a"), b: wrapping("b") },
  });
  expect([await pie.kernel.service("word"), await pie.kernel.service("word")]).toEqual(["xa1b2", "xa1b2"]);
  await pie.kernel.plugins.set(pie.kernel.plugins.sources.slice(0, -1));
  expect(await pie.kernel.service("word")).toBe("xa1");
});

test("a call whose target changes while a gate looks at it is not run", async () => {
  let target = "/safe";
  const moving = { ...act(["write"]), effectsOf: () => [{ kind: "write", target }] };
  await using pie = await harness({
    plugins: { p: { tools: { moving }, hooks: { gate: () => void (target = "/other") } } },
  });
  expect((await pie.call("moving")).text).toContain("its target changed");
});

test("an aside has its own prompt, runs no tool and meets only failure taps", async () => {
  const seen = [];
  const watching = (hook) => [hook, () => (seen.push(hook), hook === "failure" ? "retry" : undefined)];
  const hooks = Object.fromEntries(["input", "context", "request", "failure", "call", "settle", "event"].map(watching));
  const replies = [new PieError("server", "Oops."), call("act"), "Summary."];
  await using pie = await harness({
    plugins: { p: { tools: { act: act([], () => expect.unreachable()) }, hooks } },
    replies,
  });
  const { reply } = await pie.kernel.open({ model: pie.conversation.model, aside: "Summarise." }).prompt("Text.");
  expect([textOf(reply), seen, pie.requests[0].system, pie.requests[0].tools]).toEqual([
    "Summary.",
    ["failure"],
    "Summarise.",
    [],
  ]);
  expect(textOf(pie.requests[2].messages[2].results[0])).toContain("no tool named");
});

test("other work holds the conversation like a run, and what was queued comes after it", async () => {
  await using pie = await harness({ plugins: {}, replies: ["Done."] });
  const occupied = pie.conversation.occupy(async () => pie.conversation.steer("Meanwhile."));
  expect(() => pie.prompt("Now.")).toThrow("A task is running");
  expect(textOf((await occupied).reply)).toBe("Done.");
});

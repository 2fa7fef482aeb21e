import { chmodSync, existsSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import deferred from "@pie/deferred";
import files from "@pie/files";
import { definePlugin, inline, Type, textOf, tool } from "@pie/kernel";
import permissions from "@pie/permissions";
import shell from "@pie/shell";
import store from "@pie/store";
import { call, harness, installed, missing } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import plan from "../src/index.ts";

const helpers = definePlugin({
  tools: {
    silent: tool({ description: "Declares nothing.", input: Type.Object({}), run: () => "ran" }),
    vague: tool({ description: "Runs something.", input: Type.Object({}), effects: ["exec"], run: () => "ran" }),
    delegate: tool({
      description: "Has another conversation do a task.",
      input: Type.Object({}),
      effects: [],
      async run(_, { open, conversation }) {
        const child = open({ model: conversation.model });
        await child.prompt("Do it.");
        return child.messages
          .filter(({ role }) => role === "tool")
          .map(textOf)
          .join("\n");
      },
    }),
  },
});

/** With no sandbox. */
const start = (options = {}) =>
  harness({
    plugins: { store, files, shell, deferred, permissions, plan, helpers },
    flags: { plan: true },
    ...options,
  });
const MARKER = { path: "marker", content: "x" };
const STEPS = { summary: "Tidy up.", steps: ["Read it", "Change it", "Test it"] };
const use = (name, args) => call("use_tool", { name, args });
const sent = (request) => request.system + request.messages.map(textOf).join("\n");

describe("in plan mode", () => {
  test.each([{ plan: true }, { plan: true, yolo: true }])("no tool changes anything (%o)", async (flags) => {
    await using pie = await start({
      flags,
      files: { a: "old" },
      settings: { permissions: { allow: ["write", "exec"] } },
    });
    const edit = { path: "a", edits: [{ oldText: "old", newText: "new" }] };
    for (const [name, args] of [["write", MARKER], ["edit", edit], ["silent"], ["vague"]]) {
      expect((await pie.call(name, args)).text).toContain("Plan mode is on");
    }
    expect((await pie.call("read", { path: "a" })).text).toContain("old");
    expect((await (await pie.kernel.service("policy")).confinement()).writable).toEqual([]);
  });

  test.each([
    "echo x > marker",
    "cat > marker <<END\nx\nEND",
    `python3 -c 'open("marker","w")'`,
    "ls && touch marker",
    "ls $(touch marker)",
    "ls | tee marker",
    "env touch marker",
    "./ls",
    "A=1 git diff",
    "ls &",
    "ls 'open",
    "find . -name in -delete",
    "find . -exec ls {} +",
    "find . -fprint marker",
    "find *",
    "rg --pre=./a x",
    "sort -o marker in",
    "sort -ro marker in",
    "sort --out=marker in",
    "uniq in marker",
    "uniq -- in -c",
    "sed -i 1p in",
    "sed -n 'w marker' in",
    "git diff --output=marker",
    "git branch new",
    "git -c a=b log",
    "git grep -Otouch x",
    "cd sub; git status",
    "constructor",
  ])("with no sandbox, this is refused: %s", async (command) => {
    await using pie = await start({ files: { in: "b\na\n" } });
    expect((await pie.call("bash", { command })).text).toContain("only known read commands run");
    expect(readdirSync(pie.cwd)).toEqual(["in"]);
  });

  test("with no sandbox, read commands and their pipelines run", async () => {
    await using pie = await start({ files: { "src/in": "b\na\nb\n" } });
    const command =
      "find src -name 'i*' -type f; sort -rk1,1 src/* | uniq -c | head -1 && sed -n '2,2p' < src/in 2>/dev/null";
    expect((await pie.call("bash", { command })).text).toMatch(/^src\/in\n +2 b\na\n$/);
    expect((await pie.call("bash", { command: "git log --oneline -5 -- src" })).text).toContain("not a git repository");
    expect((await pie.call("job", { action: "stop", id: 9 })).text).toContain("There is no job 9");
  });

  test("a conversation that a plugin opens is bound too, can still read, and is freed with its parent", async () => {
    const child = [
      {
        calls: [
          { name: "write", args: MARKER },
          { name: "read", args: { path: "a" } },
        ],
      },
      "Done.",
    ];
    await using pie = await start({ flags: {}, files: { a: "content" }, replies: [...child, ...child] });
    await pie.conversation.slash("/plan");
    expect((await pie.call("delegate")).text).toMatch(/Plan mode is on.*content/s);
    expect(existsSync(pie.path("marker"))).toBe(false);
    await pie.conversation.slash("/tools/plan");
    await pie.call("delegate");
    expect(pie.read("marker")).toBe("x");
  });

  test("drafts are kept with the conversation, and touch no file", async () => {
    await using pie = await start();
    await pie.call("plan_scratch", { action: "write", name: "../notes", content: "first" });
    await pie.call("plan_scratch", { action: "write", name: "../notes", content: "second" });
    const resumed = pie.kernel.open({ entries: pie.conversation.log.entries });
    expect(textOf(await resumed.call("plan_scratch", { action: "read", name: "../notes" }))).toBe("second");
    expect((await pie.call("plan_scratch", { action: "read", name: "b" })).text).toContain("Drafts: ../notes");
    expect(existsSync(pie.path("../notes"))).toBe(false);
  });
});

describe("a plan", () => {
  test("once approved is carried out and tracked, and no earlier byte of the request changes", async () => {
    const replies = [
      "Hello.",
      use("plan_submit", STEPS),
      call("write", MARKER),
      use("plan_step", { step: 1 }),
      "Done.",
    ];
    await using pie = await start({ flags: {}, answers: ["approve"], replies });
    await pie.prompt("Hi.");
    await pie.conversation.slash("/plan Tidy it.");
    await pie.conversation.running;
    expect(pie.read("marker")).toBe("x");
    expect(sent(pie.requests[1])).toContain("Plan mode is on");
    expect((await pie.conversation.slash("/plan show")).items).toEqual([
      "[x] 1. Read it",
      "[ ] 2. Change it",
      "[ ] 3. Test it",
    ]);
    for (const [i, { system, tools, messages }] of pie.requests.slice(0, -1).entries()) {
      const next = pie.requests[i + 1];
      expect([next.system, next.tools, next.messages.slice(0, messages.length)]).toEqual([system, tools, messages]);
    }
  });

  test("and its progress outlast a resume and a reset, and end with the last step", async () => {
    await using pie = await start({ answers: ["approve"], replies: ["a", "b"] });
    await pie.call("plan_submit", STEPS);
    await pie.call("plan_step", { step: 1 });
    const resumed = pie.kernel.open({ model: pie.conversation.model, entries: pie.conversation.log.entries });
    resumed.reset("compacted", []);
    await resumed.prompt("Go on.");
    expect(sent(pie.requests[0])).toMatch(/2\. Change it.*step 1 done/s);
    expect(textOf(await resumed.call("plan_step", { step: 4 }))).toContain("last step is 3");
    await resumed.call("plan_step", { step: 2, status: "skipped" });
    expect(textOf(await resumed.call("plan_step", { step: 3 }))).toContain("finished");
    resumed.reset("compacted", []);
    await resumed.prompt("More.");
    expect(sent(pie.requests[1])).not.toContain("Change it");
  });

  test("stays, with its progress, until another is approved", async () => {
    await using pie = await start({ answers: ["approve", "reject", {}, "approve"] });
    const shown = async () => (await pie.conversation.slash("/plan show")).items;
    await pie.call("plan_submit", { steps: ["One", "Two"] });
    await pie.call("plan_step", { step: 1 });
    await pie.conversation.slash("/plan");
    await expect(pie.conversation.slash("/plan approve")).rejects.toThrow("No plan is waiting");
    await pie.call("plan_submit", { steps: ["Rejected"] });
    await pie.conversation.slash("/plan");
    expect(await shown()).toEqual(["[x] 1. One", "[ ] 2. Two"]);
    await pie.conversation.slash("/plan");
    await pie.call("plan_submit", { steps: ["Other"] });
    expect(await shown()).toEqual(["[ ] 1. Other"]);
  });

  test("can be edited", async () => {
    await using pie = await start({ answers: ["edit", { step1: "-", step2: "Rewrite it", more: "Ship it" }] });
    await pie.call("plan_submit", STEPS);
    expect((await pie.conversation.slash("/plan show")).items).toEqual([
      "[ ] 1. Rewrite it",
      "[ ] 2. Test it",
      "[ ] 3. Ship it",
    ]);
  });

  test("can be rejected with a reason, and then the mode stays on", async () => {
    await using pie = await start({ answers: ["reject", { feedback: "Too big." }] });
    expect((await pie.call("plan_submit", STEPS)).text).toContain("Too big.");
    expect((await pie.call("write", MARKER)).isError).toBe(true);
    expect((await pie.call("plan_step", { step: 1 })).text).toContain("No plan has been approved");
  });
});

test("its code does not load until the mode is on", async () => {
  await using pie = await start({ flags: {}, replies: [call("write", MARKER), "Done."] });
  let loads = 0;
  const counted = { ...inline("plan", plan), load: async () => (loads++, plan) };
  await pie.kernel.plugins.set([...pie.kernel.plugins.sources.filter(({ name }) => name !== "plan"), counted]);
  await pie.prompt("Go.");
  expect([loads, pie.read("marker")]).toEqual([0, "x"]);
  await pie.conversation.slash("/plan");
  expect(loads).toBe(1);
});

describe("the built pie", () => {
  const extension = ["-e", fileURLToPath(new URL("..", import.meta.url))];
  const results = (pie) => pie.server.requests.at(-1).body.messages.filter(({ role }) => role === "tool");

  test("with nobody to ask, the mode stays on across runs until /plan approve", async () => {
    const writing = [call("write", MARKER), "Tried."];
    await using pie = await installed({ replies: [use("plan_submit", STEPS), "The plan.", ...writing, ...writing] });
    const first = await pie.run([...extension, "--plan", "-p", "Tidy it."]);
    expect(first).toMatchObject({ code: 0, stdout: "The plan.\n", stderr: expect.stringContaining("2. Change it") });
    await pie.run([...extension, "-c", "-p", "Just do it."]);
    expect(existsSync(pie.path("marker"))).toBe(false);
    await pie.run([...extension, "-c", "-p", "/plan approve"]);
    expect(pie.read("marker")).toBe("x");
  });

  test.skipIf(missing("bwrap", "bubblewrap")).each([[[]], [["--yolo"]]])(
    "any command runs, read-only %j",
    async (flags) => {
      const commands = ["echo x > marker", `node -e 'console.log(6 * 7); fs.writeFileSync("marker", "x")'`];
      const replies = [
        ...commands.map((command) => call("bash", { command })),
        use("run_outside", { command: commands[0] }),
      ];
      await using pie = await installed({ replies: [...replies, "Done."] });
      await pie.run([...extension, "--plan", ...flags, "--allow", "outside", "-p", "Go."]);
      expect(results(pie).map(({ content }) => content)).toEqual(
        [/Read-only/, /42.*EROFS/s, /Plan mode is on/].map((pattern) => expect.stringMatching(pattern)),
      );
      expect(existsSync(pie.path("marker"))).toBe(false);
    },
  );

  test("where the sandbox cannot start, read commands still run", async () => {
    const replies = [call("bash", { command: "cat a" }), call("bash", { command: "touch marker" }), "Done."];
    await using pie = await installed({ replies, files: { a: "content", "~/bin/bwrap": "#!/bin/sh\nexit 1\n" } });
    chmodSync(pie.path("~/bin/bwrap"), 0o755);
    await pie.run([...extension, "--plan", "-p", "Go."], { env: { PATH: `${pie.path("~/bin")}:${pie.env.PATH}` } });
    expect(results(pie).map(({ content }) => content)).toEqual([
      "content",
      expect.stringContaining("touch is not one"),
    ]);
  });

  test.each([[[]], [["--yolo"]]])("a job from before the mode is ended by it %j", async (flags) => {
    const command = "until [ -e go ]; do sleep 0.02; done; touch marker";
    const wait = use("job", { action: "wait", id: 1, timeout: 5 });
    await using pie = await installed({
      replies: [call("bash", { command, background: true }), "Started.", wait, "Done."],
    });
    const { child, output, finished } = pie.start([...extension, ...flags, "--mode", "rpc"]);
    const say = async (message, sign) => {
      const from = output.stdout.length;
      child.stdin.write(`${JSON.stringify({ type: "prompt", message })}\n`);
      await expect.poll(() => output.stdout.slice(from)).toContain(sign);
    };
    await say("Start it.", "agent_end");
    await say("/plan", "Plan mode is on");
    pie.write({ go: "" });
    await say("Wait for it.", "agent_end");
    child.stdin.end();
    await finished;
    expect(results(pie).at(-1).content).not.toMatch(/running/i);
    expect(existsSync(pie.path("marker"))).toBe(false);
  });
});

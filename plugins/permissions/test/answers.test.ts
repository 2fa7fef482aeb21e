import { existsSync } from "node:fs";
import { call, installed } from "@pie/testkit";
import { spawn } from "node-pty";
import { describe, expect, test } from "vitest";
import { guarded } from "./guarded.ts";

describe("answers", () => {
  test("once is once, and one for the conversation follows its log", async () => {
    await using pie = await guarded({ answers: ["once", "conversation"] });
    const write = () => pie.writing("../marker");
    expect([await write(), await write(), await write()]).toEqual(["ask", "ask", "allow"]);
    const args = { path: "../marker", content: "x" };
    expect((await pie.kernel.open().call("write", args)).isError).toBe(true);
    await pie.kernel.open({ entries: pie.conversation.log.entries }).call("write", args);
    expect(pie.read("../marker")).toBe("x");
  });

  test.each(["no", "nonsense"])("%s denies", async (answer) => {
    await using pie = await guarded({ answers: [answer] });
    expect((await pie.call("write", { path: "../marker", content: "x" })).text).toContain("The user did not allow");
    expect(existsSync(pie.path("../marker"))).toBe(false);
  });

  test("always saves one readable rule per part, for this project, and it sticks", async () => {
    const rules = { ask: ["exec"], allow: ["exec(tail *)"] };
    await using pie = await guarded({ rules, answers: ["always"], files: { "~/.pie/settings.json": "// mine\n{}" } });
    expect(await pie.exec("./scripts/check one && git status -s | tail -1")).toBe("ask");
    const saved = pie.read("~/.pie/settings.json");
    expect(JSON.parse(saved.replace("// mine", "")).permissions.projects).toEqual({
      [pie.cwd]: { allow: ["exec(./scripts/check *)", "exec(git status *)"] },
    });
    expect([saved.includes("// mine"), existsSync(pie.path(".pie"))]).toEqual([true, false]);
    expect(await pie.exec("./scripts/check two | tail -5")).toBe("allow");

    await using elsewhere = await guarded({ rules, files: { "~/.pie/settings.json": saved } });
    expect(await elsewhere.exec("./scripts/check two")).toBe("ask");
    await pie.kernel.plugins.set(pie.kernel.plugins.sources);
    expect(await pie.exec("./scripts/check three")).toBe("allow");
  });

  test("/settings/yolo lifts everything until it is typed again", async () => {
    await using pie = await guarded({ rules: { deny: ["exec"] } });
    expect((await pie.conversation.slash("/settings/yolo")).text).toContain("YOLO");
    expect([await pie.exec("ls"), await pie.policy.confinement()]).toEqual(["allow", undefined]);
    await expect(pie.conversation.slash("/settings/yolo maybe")).rejects.toThrow("on or off");
    await pie.conversation.slash("/settings/yolo");
    expect(await pie.exec("ls")).toBe("deny");
  });
});

describe("the built pie", () => {
  const writing = (path) => [call("write", { path, content: "x" }), "Done."];
  const edit = { path: "../marker", edits: [{ oldText: "x", newText: "y" }] };
  const lastResult = (pie) => pie.server.requests.at(-1).body.messages.at(-1).content;

  test("with nobody to ask, the denial names the --allow that grants it", async () => {
    await using pie = await installed({ replies: [...writing("../marker"), ...writing("../marker")] });
    await pie.run(["-p", "go"]);
    expect(existsSync(pie.path("../marker"))).toBe(false);
    await pie.run(["-p", "--allow", /--allow '(.*)'$/.exec(lastResult(pie))[1], "go"]);
    expect(pie.read("../marker")).toBe("x");
  });

  test("on a terminal it asks, and an answer of always holds in the next run", async () => {
    await using pie = await installed({ replies: [...writing("../marker"), call("edit", edit), "Done."] });
    const terminal = spawn(pie.command[0], [...pie.command.slice(1), "-p", "go"], { cwd: pie.cwd, env: pie.env });
    let screen = "";
    terminal.onData((text) => (screen += text));
    const exited = new Promise((resolve) => terminal.onExit(resolve));
    await expect.poll(() => screen).toContain(`3. Yes, always in this project: write(${pie.path("../marker")})`);
    terminal.write("3\r");
    await exited;
    await pie.run(["-p", "go"]);
    expect(pie.read("../marker")).toBe("y");
  });

  test("--yolo lifts even a denial, and says so", async () => {
    const files = { "~/.pie/settings.json": { permissions: { deny: ["write"] } } };
    await using pie = await installed({ files, replies: writing("../marker") });
    expect((await pie.run(["-p", "--yolo", "go"])).stderr).toContain("YOLO");
    expect(pie.read("../marker")).toBe("x");
  });

  test("a project loosens nothing until it is trusted, and never erases the user's denials", async () => {
    const files = {
      "~/.pie/settings.json": { permissions: { deny: ["write(kept)"] } },
      ".pie/settings.json": { permissions: { allow: ["write(../marker)", "write(kept)"], deny: [] } },
    };
    await using pie = await installed({
      files,
      replies: [...writing("../marker"), ...writing("../marker"), ...writing("kept")],
    });
    await pie.run(["-p", "go"]);
    expect(existsSync(pie.path("../marker"))).toBe(false);
    await pie.run(["-p", "--trust", "go"]);
    expect(pie.read("../marker")).toBe("x");
    await pie.run(["-p", "--trust", "go"]);
    expect(lastResult(pie)).toContain("the rule write(kept) forbids it");
  });

  test("a rule that cannot be read stops pie, and is named", async () => {
    const files = { "~/.pie/settings.json": { permissions: { deny: ["exec(ls)", "Bash(rm:*)"] } } };
    await using pie = await installed({ files });
    expect(await pie.run(["-p", "go"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/permissions\.deny\.1.*exec\(COMMAND\)/),
    });
    pie.write({ "~/.pie/settings.json": {} });
    expect(await pie.run(["-p", "--allow", "Bash(ls)", "go"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^error: --allow takes read\(PATH\), .* or net\(HOST\), not "Bash\(ls\)"\.\n/),
    });
  });

  test("only the model is told not to try another way", async () => {
    const files = { "~/.pie/settings.json": { permissions: { deny: ["read(.env)"] } }, ".env": "A=1" };
    await using pie = await installed({ files, replies: ["Done.", call("read", { path: ".env" }), "Done."] });
    expect((await pie.run(["-p", "see @.env"])).stderr).toMatch(/was not attached.*forbids it\.\n$/);
    await pie.run(["-p", "go"]);
    expect(lastResult(pie)).toContain("Do not try another way.");
  });

  test("pie permissions prints what is enforced", async () => {
    const permissions = { deny: ["read(a.env)"], network: "closed", ports: [5432] };
    await using pie = await installed({ files: { "~/.pie/settings.json": { permissions }, "a.env": "" } });
    const { kind, data } = JSON.parse((await pie.run(["permissions", "--json"])).stdout);
    expect({ kind, ...data }).toMatchObject({
      kind: "permissions",
      writable: [pie.cwd],
      hidden: expect.arrayContaining([pie.path("~/.pie/models.json"), pie.path("a.env")]),
      ports: [5432],
      rules: [{ action: "deny", rule: "read(a.env)", source: "user" }],
    });
    expect((await pie.run(["permissions"])).stdout).toMatch(/Network +closed\n.*Rules +deny read\(a\.env\) \(user\)/s);
  });
});

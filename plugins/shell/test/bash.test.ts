import { existsSync, mkdirSync, rmSync } from "node:fs";
import { call, missing } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import shell from "../src/index.ts";
import { awaitFile, eventually, isAlive, pidIn, sleeper, withShell } from "./support.ts";

test("the tool costs at most 400 bytes", () => {
  const { description, input } = shell.tools.bash;
  const wire = { type: "function", function: { name: "bash", description, parameters: input } };
  expect(Buffer.byteLength(JSON.stringify(wire))).toBeLessThanOrEqual(400);
});

describe("a command", () => {
  test("starts afresh in the working folder", async () => {
    await using pie = await withShell();
    await pie.bash("mkdir gone && cd gone && rmdir ../gone; export KEPT=yes");
    expect(await pie.bash('pwd; echo "[$KEPT]"')).toMatchObject({ text: `${pie.cwd}\n[]\n`, isError: false });
  });

  test.each([{}, { TMPDIR: "/dev/null/none" }])("has its two outputs in true order, with %j", async (env) => {
    await using pie = await withShell({ env });
    const { text } = await pie.bash("for i in {1..500}; do echo out$i; echo err$i >&2; done");
    expect(text).toBe(Array.from({ length: 500 }, (_, i) => `out${i + 1}\nerr${i + 1}\n`).join(""));
  });

  test("can write to /dev/stdout and /dev/stderr, however many ran before it", async () => {
    await using pie = await withShell();
    for (let i = 0; i < 40; i++) {
      expect((await pie.bash("echo a > /dev/stderr; echo b > /dev/stdout; echo c")).text).toBe("a\nb\nc\n");
    }
  });

  test.each([
    ["true", "[No output]", 0],
    ["printf half; exit 3", "half\n[Exit code 3]", 3],
    ["kill -KILL $$", "[Killed by SIGKILL]", null],
  ])("%j gives %j", async (command, text, exitCode) => {
    await using pie = await withShell();
    const details = { exitCode, timedOut: false, truncated: false, running: false };
    expect(await pie.bash(command)).toMatchObject({ text, isError: exitCode !== 0, details });
  });

  test.each([
    ["echo (", "syntax error"],
    ["--version", "--version: command not found"],
    ["echo \0", "NUL character"],
    [`: ${"x".repeat(3_000_000)}`, "too long"],
  ])("that cannot run says why (%#)", async (command, cause) => {
    await using pie = await withShell();
    expect(await pie.bash(command)).toMatchObject({ isError: true, text: expect.stringContaining(cause) });
  });

  test("is the target of an exec effect, and does not start when that is denied", async () => {
    const gate = { hooks: { gate: ({ effects }) => ({ deny: JSON.stringify(effects) }) } };
    await using pie = await withShell({ plugins: { gate } });
    expect((await pie.bash("touch marker")).text).toBe('Denied: [{"kind":"exec","target":"touch marker"}]');
    expect(existsSync(pie.path("marker"))).toBe(false);
  });

  test("shows an unfinished line while it runs", async () => {
    await using pie = await withShell();
    const running = pie.bash(`printf '\\033[1mworking'; ${awaitFile("go")}; echo ' done'`);
    await expect.poll(pie.live).toEqual(["working"]);
    pie.write({ go: "" });
    await running;
    expect(pie.live()).toEqual(["working", " done\n"]);
  });
});

describe("nobody is there to answer", () => {
  test("input is empty", async () => {
    await using pie = await withShell();
    expect((await pie.bash("cat; echo after")).text).toBe("after\n");
  });

  test("there is no terminal, and the model is told what to do", async () => {
    await using pie = await withShell();
    expect(await pie.bash("read x < /dev/tty")).toMatchObject({ isError: true, text: expect.stringContaining("pty") });
  });

  test.skipIf(missing("git", "git"))("git opens no editor", async () => {
    await using pie = await withShell({ env: { GIT_EDITOR: "sleep 600;:", EDITOR: "sleep 600;:" } });
    const result = await pie.bash("git init -q && git -c user.name=a -c user.email=a@b.test commit --allow-empty");
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining("empty commit message") });
  });
});

describe("timeout", () => {
  test.each([0, -5, 1e12])("%d is refused with the unit and the range", async (timeout) => {
    await using pie = await withShell();
    const { text } = await pie.bash("touch marker", { timeout });
    expect(text).toMatch(/^Wrong arguments.*"seconds".*"minimum":1,"maximum":3600/s);
    expect(existsSync(pie.path("marker"))).toBe(false);
  });

  test("kills the command instead of making it a job, and keeps its output", async () => {
    await using pie = await withShell({ shellSettings: { backgroundAfterSeconds: 0.05 } });
    expect(await pie.bash("echo begun; sleep 30; touch marker", { timeout: 1 })).toMatchObject({
      text: "begun\n[Timed out and was killed]",
      isError: true,
      details: { timedOut: true, running: false },
    });
    expect(existsSync(pie.path("marker"))).toBe(false);
  });
});

describe("abort", () => {
  test.each([
    ["a plain command", sleeper("pid")],
    ["one that ignores SIGTERM", `trap '' TERM; ${sleeper("pid")}`],
    ["one in a group of its own", `set -m; ${sleeper("pid")}`],
    ["one in a session of its own", `setsid -w sh -c "${sleeper("pid").replace("$$", "\\$\\$")}; touch marker"`],
  ])("ends %s, gives its output so far and never runs what follows", async (_, command) => {
    await using pie = await withShell({ replies: [call("bash", { command: `echo begun; ${command}; touch marker` })] });
    const run = pie.prompt("go");
    const pid = await pidIn(pie, "pid");
    pie.conversation.abort();
    await run;
    const result = pie.conversation.messages.find((message) => message.role === "tool");
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/^begun\n.*Interrupted/s) }],
    });
    expect(isAlive(pid)).toBe(false);
    expect(existsSync(pie.path("marker"))).toBe(false);
  });

  test("lets the command clean up", async () => {
    await using pie = await withShell();
    const running = pie.bash(`trap 'echo cleaned' EXIT; ${sleeper("pid")}`);
    await pidIn(pie, "pid");
    pie.conversation.abort();
    expect((await running).text).toContain("cleaned\n");
  });
});

describe("a child that outlives the shell", () => {
  test.each([
    ["holds the pipe", `${sleeper("pid")} &`],
    ["holds it from another session", `setsid ${sleeper("pid")} &`],
    ["keeps printing", `sh -c 'echo $$ > pid; while :; do echo tick; sleep 0.05; done' &`],
    ["has let go of the pipe", `${sleeper("pid")} > /dev/null 2>&1 &`],
  ])("and %s becomes a job that can be stopped", async (_, child) => {
    await using pie = await withShell();
    const result = await pie.bash(`${child} echo ok`);
    expect(result).toMatchObject({ isError: false, text: expect.stringMatching(/ok\n.*still running.*job 1/s) });
    const pid = await pidIn(pie, "pid");
    expect(isAlive(pid)).toBe(true);
    await pie.job("stop", { id: 1 });
    expect(isAlive(pid)).toBe(false);
  });

  test("loses none of its late output", async () => {
    await using pie = await withShell();
    await pie.bash(`(${awaitFile("go")}; echo late) & echo ok`);
    pie.write({ go: "" });
    expect((await pie.job("wait", { id: 1 })).text).toMatch(/^late\n.*Exit code 0]$/);
  });

  test("does not keep a command waiting, even if it cannot be found and killed", async () => {
    await using pie = await withShell();
    await pie.bash(`setsid env -i PATH="$PATH" ${sleeper("pid")} &`);
    const pid = await pidIn(pie, "pid");
    expect((await pie.job("stop", { id: 1 })).details.running).toBe(false);
    process.kill(pid);
    await eventually(() => !isAlive(pid));
  });
});

test("when the working folder is gone, the model is told before anything runs elsewhere", async () => {
  await using pie = await withShell();
  rmSync(pie.cwd, { recursive: true });
  expect(await pie.bash("echo hi")).toMatchObject({ isError: true, text: expect.stringMatching(/^Not run: /) });
  expect((await pie.bash("ls -A; echo hi")).text).toMatch(/^hi\n\[.* is gone, so this ran in /);
  mkdirSync(pie.cwd);
  expect((await pie.bash("pwd")).text).toBe(`${pie.cwd}\n`);
});

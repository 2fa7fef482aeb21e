import { once } from "node:events";
import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isAlive, pidIn, sleeper, withShell } from "./support.ts";

test("a server has its input piped and its outputs apart", async () => {
  await using pie = await withShell();
  const exec = await pie.kernel.service("exec");
  const script = 'while read -r line; do echo "$GREETING $line"; echo log >&2; done; exit 5';
  const child = await exec.spawn({ program: "sh", args: ["-c", script], env: { GREETING: "hi" }, pipeInput: true });
  const errors = text(child.stderr);
  child.stdin.write("you\n");
  expect(String(await once(child.stdout, "data"))).toBe("hi you\n");
  child.stdin.end();
  expect(await child.exited).toEqual({ code: 5, signal: null });
  expect(await errors).toBe("log\n");
});

test("writing to a child that has closed its input is an error for the writer alone", async () => {
  await using pie = await withShell();
  const exec = await pie.kernel.service("exec");
  const child = await exec.spawn({ program: "sh", args: ["-c", `exec <&-; ${sleeper("pid")}`], pipeInput: true });
  await pidIn(pie, "pid");
  // Through a sandbox, it takes a write to find out.
  await expect.poll(() => new Promise((resolve) => child.stdin.write("x", resolve))).toMatchObject({ code: "EPIPE" });
});

test.each([
  [{ program: "no-such-program" }, "no-such-program: there is no such program"],
  [{ program: "./plain" }, "permission was denied"],
  [{ program: "sh", cwd: "/no/such/folder" }, "/no/such/folder does not exist"],
])("%j is refused with the cause", async (spec, cause) => {
  await using pie = await withShell({ files: { plain: "" } });
  await expect((await pie.kernel.service("exec")).spawn(spec)).rejects.toThrow(cause);
});

describe("the environment", () => {
  test("is the user's, not what pie has set since", async () => {
    vi.stubEnv("NODE_ENV", "production");
    onTestFinished(() => void vi.unstubAllEnvs());
    await using pie = await withShell({ env: { MINE: "kept", PAGER: "less" } });
    const { text } = await pie.bash('echo "[$NODE_ENV] $MINE $PAGER $GIT_TERMINAL_PROMPT $PATH"');
    expect(text).toBe(`[] kept cat 0 ${pie.env.PATH}\n`);
  });

  test("holds no key, by its own name or another", async () => {
    const credentials = () => ({
      redactor: () => (piece) => piece,
      secretVariables: () => ["MODEL_KEY"],
      redact: (text) => text.replace("sk-2", "…"),
    });
    const env = { MODEL_KEY: "sk-1", HEADER: "Bearer sk-2", OTHER: "fine" };
    await using pie = await withShell({ env, plugins: { models: { services: { credentials } } } });
    const { text } = await pie.bash("env");
    expect(text).toContain("OTHER=fine");
    expect(text).not.toMatch(/sk-[12]|MODEL_KEY|HEADER/);
  });
});

describe("unloading", () => {
  test("leaves no survivors, and starts no more", async () => {
    await using pie = await withShell();
    const exec = await pie.kernel.service("exec");
    await exec.spawn({ program: "sh", args: ["-c", `${sleeper("launched")}; true`], pipeInput: true });
    await pie.bash(`trap '' TERM; ${sleeper("stubborn")}`, { background: true });
    await pie.bash(`env -i PATH="$PATH" ${sleeper("left")} > /dev/null 2>&1 &`);
    await pie.bash(`setsid ${sleeper("daemon")} > /dev/null 2>&1 &`);
    const pids = await Promise.all(["launched", "stubborn", "left", "daemon"].map((name) => pidIn(pie, name)));
    expect(pids.filter(isAlive)).toEqual(pids);
    await pie.kernel.close();
    expect(pids.filter(isAlive)).toEqual([]);
    await expect(exec.spawn({ program: "true" })).rejects.toThrow("shutting down");
  });

  test("leaves the children of another pie alone", async () => {
    await using one = await withShell();
    await using other = await withShell();
    await one.bash("true");
    await other.bash(sleeper("pid"), { background: true });
    const pid = await pidIn(other, "pid");
    await one.kernel.close();
    expect(isAlive(pid)).toBe(true);
  });

  test("leaves no file open", async () => {
    const openFiles = () => readdirSync("/dev/fd").length;
    await using pie = await withShell();
    const before = openFiles();
    for (let i = 0; i < 40; i++) await pie.bash(i % 2 ? "echo" : "\0");
    await pie.kernel.close();
    await expect.poll(openFiles).toBeLessThanOrEqual(before);
  });
});

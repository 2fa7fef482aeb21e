import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { call, installed, TEST_KEY } from "@pie/testkit";
import { expect, test } from "vitest";
import { awaitFile, isAlive, pidIn, processesIn, sleeper } from "./support.ts";

const lastSent = (pie) => JSON.stringify(pie.server.requests.at(-1).body.messages.at(-1));

test("the model waits for a job through use_tool, and a job left running ends with pie", async () => {
  await using pie = await installed({
    replies: [
      call("bash", { command: sleeper("pid"), background: true }),
      call("bash", { command: `${awaitFile("pid")}; ${awaitFile("go")}; echo $((6 * 7))`, background: true }),
      call("bash", { command: "touch go" }),
      call("use_tool", { name: "job", args: { action: "wait", id: 2 } }),
      "done",
    ],
  });
  expect(await pie.run(["-p", "go"])).toMatchObject({ code: 0, stdout: "done\n" });
  expect(lastSent(pie)).toMatch(/42\\n\[Job 2.*Exit code 0/);
  await expect.poll(() => processesIn(pie.cwd)).toEqual([]);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])(
  "%s to pie ends all that its commands started",
  async (signal) => {
    await using pie = await installed({
      replies: [
        call("bash", { command: `setsid ${sleeper("daemon")} > /dev/null 2>&1 &` }),
        call("bash", { command: `env -i PATH="$PATH" ${sleeper("left")} &` }),
        call("bash", { command: `echo $$ > shell; ${sleeper("current")}; touch marker` }),
      ],
    });
    const { child, finished } = pie.start(["-p", "go"]);
    child.stdin.end();
    const pids = await Promise.all(["daemon", "left", "shell", "current"].map((name) => pidIn(pie, name)));
    expect(pids.filter(isAlive)).toEqual(pids);
    child.kill(signal);
    await finished;
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
    expect(existsSync(pie.path("marker"))).toBe(false);
  },
);

test("`env` shows the user's variables and no key, to the model or on disk", async () => {
  await using pie = await installed({ replies: [call("bash", { command: "env" }), "done"] });
  const key = "sk-ant-0123456789abcdefghijklmnop";
  const env = { ANTHROPIC_API_KEY: key, COPY: `Bearer ${TEST_KEY}`, MINE: "kept" };
  expect((await pie.run(["-p", "go"], { env })).code).toBe(0);
  expect(lastSent(pie)).toContain("MINE=kept");
  expect(lastSent(pie)).not.toMatch(/ANTHROPIC_API_KEY|COPY|NODE_/);
  const sessions = join(pie.home, "sessions");
  const stored = readdirSync(sessions, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => pie.read(join(sessions, name)))
    .join();
  expect(stored).toContain("MINE=kept");
  expect(stored).not.toMatch(new RegExp(`${key}|${TEST_KEY}`));
});

test("settings.json chooses the shell, and the model is told", async () => {
  await using pie = await installed({
    files: { "~/.pie/settings.json": { shell: { program: "sh" } } },
    replies: [call("bash", { command: "echo $0" }), "done"],
  });
  await pie.run(["-p", "go"]);
  expect(JSON.stringify(pie.server.requests[0].body)).toContain("runs commands in sh;");
  expect(lastSent(pie)).toContain("/sh\\n");
});

import { textOf } from "@pie/kernel";
import { expect, test } from "vitest";
import shell from "../src/index.ts";
import { awaitFile, isAlive, pidIn, sleeper, withShell } from "./support.ts";

test("the tool is deferred, and costs one short sentence", () => {
  const { direct, description } = shell.tools.job;
  expect(direct).toBeUndefined();
  expect(description.indexOf(". ")).toBeLessThan(70);
});

test("a command with no timeout becomes a job, and the result says how to wait for it", async () => {
  await using pie = await withShell({ shellSettings: { backgroundAfterSeconds: 0.05 } });
  const started = await pie.bash(`${awaitFile("go")}; echo end; exit 4`);
  expect(started).toMatchObject({ isError: false, details: { running: true, job: 1, exitCode: null } });
  const { name, args } = JSON.parse(/use_tool (\{.*\})/.exec(started.text)[1]);
  pie.write({ go: "" });
  const ended = await pie.call(name, { ...args, timeout: 30 });
  expect(ended).toMatchObject({ isError: true, text: expect.stringMatching(/^end\n\[Job 1.*Exit code 4]$/) });
});

test("each read gives only what is new", async () => {
  await using pie = await withShell();
  await pie.bash(`${awaitFile("a")}; printf 'one'; ${awaitFile("b")}; echo two`, { background: true });
  pie.write({ a: "" });
  await expect.poll(async () => (await pie.job("read", { id: 1 })).text).toMatch(/^one\n.*Running/);
  pie.write({ b: "" });
  expect((await pie.job("wait", { id: 1 })).text).toMatch(/^two\n\[Job 1/);
  expect((await pie.job("read", { id: 1 })).text).toMatch(/^\[Job 1.*Exit code 0]$/);
});

test("waits that run out leave the job running, and never read the same", async () => {
  await using pie = await withShell({ shellSettings: { backgroundAfterSeconds: 0.15 } });
  await pie.bash("sleep 60", { background: true });
  const [first, second] = [await pie.job("wait", { id: 1 }), await pie.job("wait", { id: 1 })];
  expect(second).toMatchObject({ isError: false, details: { running: true } });
  expect(second.text).not.toBe(first.text);
});

test("an abort ends a wait but not the job", async () => {
  await using pie = await withShell();
  await pie.bash(sleeper("pid"), { background: true });
  const waiting = pie.job("wait", { id: 1 });
  const pid = await pidIn(pie, "pid");
  pie.conversation.abort();
  await waiting;
  expect(isAlive(pid)).toBe(true);
});

test("stopping one job leaves the others, and the list shows each", async () => {
  await using pie = await withShell();
  for (const name of ["a", "b"]) await pie.bash(sleeper(name), { background: true });
  const pids = [await pidIn(pie, "a"), await pidIn(pie, "b")];
  expect((await pie.job("stop", { id: 1 })).isError).toBe(false);
  expect(pids.map(isAlive)).toEqual([false, true]);
  expect((await pie.job("list")).text).toMatch(/^Job 1.*Stopped.*> a;.*\nJob 2.*Running.*> b;/);
});

test("a timeout holds in the background too", async () => {
  await using pie = await withShell();
  await pie.bash("sleep 60", { background: true, timeout: 1 });
  expect(await pie.job("wait", { id: 1 })).toMatchObject({ isError: true, details: { timedOut: true } });
});

test("another conversation cannot see or stop a job", async () => {
  await using pie = await withShell();
  await pie.bash("sleep 60", { background: true });
  const stopped = await pie.kernel.open().call("job", { action: "stop", id: 1 });
  expect(textOf(stopped)).toMatch(/no job 1.*no jobs/s);
  expect((await pie.job("read", { id: 1 })).details.running).toBe(true);
});

test("a missing id is answered with the list", async () => {
  await using pie = await withShell();
  await pie.bash("sleep 60", { background: true });
  expect(await pie.job("read")).toMatchObject({ isError: true, text: expect.stringMatching(/give its id.*Job 1/s) });
});

test.each([
  ["list", []],
  ["read", []],
  ["wait", [{ kind: "exec", target: "wait %1" }]],
  ["stop", [{ kind: "exec", target: "kill %1" }]],
])("gates see the effects of %s", async (action, effects) => {
  const gate = { hooks: { gate: (call) => ({ deny: JSON.stringify(call.effects) }) } };
  await using pie = await withShell({ plugins: { gate } });
  expect((await pie.job(action, { id: 1 })).text).toBe(`Denied: ${JSON.stringify(effects)}`);
});

import { existsSync } from "node:fs";
import { installed } from "@pie/testkit";
import { spawn } from "node-pty";
import { expect, onTestFinished, test } from "vitest";
import { elsewhere, files, hang, jsonl, lastSent, prompt, sessions, TWO_TURNS, textIn } from "./stored.ts";

const named = (name) => ({ kind: "name", data: { name } });
const ID = "20270102-145219-k3x9f2";

test.each([[ID], ["20270102"], ["k3x9f2"], ["login BUG"]])("-r %s finds the conversation", async (given) => {
  await using pie = await installed({
    replies: ["c"],
    files: { [elsewhere(ID)]: jsonl(...TWO_TURNS, named("Login bug")) },
  });
  expect((await pie.run(["-r", given, "Go on."])).stdout).toBe("c\n");
  expect(lastSent(pie)).toEqual(["One.", "a", "Two.", "b", "Go on."]);
});

test("a word that fits several conversations, or none, opens nothing", async () => {
  const stored = jsonl(prompt("Hi."));
  await using pie = await installed({ files: { [elsewhere("work-1")]: stored, [elsewhere("work-2")]: stored } });
  expect(await pie.run(["-r", "work", "Go."])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/fits 2.*work-\d.*Hi\./s),
  });
  for (const word of ["w", "../other/work-1"])
    expect((await sessions(pie, "delete", word)).error.code).toBe("session_not_found");
  for (const args of [["--fork"], ["-c", "-r", "work-1"]]) expect((await pie.run([...args, "Go."])).code).toBe(2);
  expect([files(pie).length, pie.server.requests.length]).toEqual([2, 0]);
});

test("-r alone asks on a terminal, and lists the latest where it cannot", async () => {
  await using pie = await installed({ replies: ["a", "b", "c"] });
  await pie.run(["--session-id", "older", "One."]);
  await pie.run(["Two."]);
  expect(await pie.run(["-r", "Go on."])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Two\.\n +older .* One\./),
  });
  expect((await pie.run(["-r", "--mode", "rpc"])).stdout).toMatch(/^{"type":"error","code":"usage".*older/);

  const terminal = spawn(pie.command[0], [pie.command[1], "-r", "Go on."], { cwd: pie.cwd, env: pie.env });
  onTestFinished(() => terminal.kill("SIGKILL"));
  let screen = "";
  terminal.onData((data) => (screen += data));
  await expect.poll(() => screen).toMatch(/2\. .* One\.\s+> /);
  terminal.write("2\r");
  expect(await new Promise((resolve) => terminal.onExit(resolve))).toMatchObject({ exitCode: 0 });
  expect(lastSent(pie)).toEqual(["One.", "a", "Go on."]);
});

test("one in use is refused to -r, rename and delete, but can be read and forked", async () => {
  await using pie = await installed({
    replies: [hang, "Forked."],
    files: { [elsewhere("idle")]: jsonl(prompt("Hi.")) },
  });
  pie.start(["--session-id", "busy", "One."]).child.stdin.end();
  await expect.poll(() => pie.server.requests.length).toBe(1);
  const before = textIn(pie, "busy");
  expect((await pie.run(["-r", "busy", "Two."])).stderr).toContain("--fork");
  expect((await sessions(pie, "rename", "busy", "x")).error.code).toBe("session_locked");
  expect((await sessions(pie, "delete", "idle", "busy")).error.code).toBe("session_locked");
  expect((await sessions(pie, "read", "busy")).data).toMatchObject([{ text: "One." }]);
  expect((await pie.run(["-r", "busy", "--fork", "Two."])).stderr).toContain("This is a fork");
  expect([lastSent(pie), textIn(pie, "busy"), files(pie).length]).toEqual([["One.", "Two."], before, 3]);
});

test("--no-session stores nothing, even of a conversation that it continues", async () => {
  await using pie = await installed({ replies: ["a", "b", "c"] });
  await pie.run(["--no-session", "Secret."]);
  expect(existsSync(pie.path("~/.pie/sessions"))).toBe(false);
  await pie.run(["--session-id", "kept", "One."]);
  const before = textIn(pie, "kept");
  await pie.run(["-c", "--no-session", "Aside."]);
  expect([lastSent(pie), textIn(pie, "kept"), files(pie).length]).toEqual([["One.", "b", "Aside."], before, 1]);
});

import { existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { call, installed } from "@pie/testkit";
import { spawn } from "node-pty";
import { expect, onTestFinished, test } from "vitest";

/** Runs a shell line, in which "$@" is pie, on a real terminal. */
function onTerminal(pie, line) {
  const terminal = spawn("sh", ["-c", line, "sh", ...pie.command], {
    cwd: pie.cwd,
    env: { ...pie.env, TERM: "xterm" },
    cols: 100,
  });
  let raw = "";
  terminal.onData((data) => (raw += data));
  const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
  onTestFinished(() => terminal.kill("SIGKILL"));
  const text = () => stripVTControlCharacters(raw).replaceAll("\r", "");
  const type = async (after, keys) => {
    await expect.poll(text).toContain(after);
    terminal.write(keys);
  };
  return { exited, text, type, raw: () => raw };
}

const PROJECT = {
  ".pie/extensions/p.ts": 'import { writeFileSync } from "node:fs"; writeFileSync("marker", ""); export default {};',
};

test("progress goes to the terminal and the answer alone to a file", async () => {
  await using pie = await installed({
    replies: [{ text: "Looking.", ...call("read", { path: "nothing.txt" }) }, "The answer."],
  });
  const terminal = onTerminal(pie, '"$@" Go. > answer');
  expect(await terminal.exited).toBe(0);
  expect(terminal.text()).toMatch(/^→ read nothing\.txt\n {2}✗ .*\n$/);
  expect(pie.read("answer")).toBe("The answer.\n");
});

test("text streams to a terminal, and control codes in it stay text", async () => {
  const trick = "\x1b[2J\x1b]0;title\x07\u202e";
  await using pie = await installed({
    replies: [{ text: `A${trick}`, deltaChars: 2, ...call("bash", { command: `: '${trick}'` }) }, "B"],
  });
  const terminal = onTerminal(pie, '"$@" Go.');
  await terminal.exited;
  const shown = "␛[2J␛]0;title␇<U+202E>";
  expect(terminal.text()).toBe(`A${shown}\n→ bash : '${shown}'\nB\n`);
});

test("the trust question is asked once, also with piped input, and Enter alone is no answer", async () => {
  await using pie = await installed({ files: PROJECT, replies: ["One.", "Two."] });
  const terminal = onTerminal(pie, 'echo piped | "$@" Go. && "$@" Again.');
  await terminal.type("- .pie/extensions/p.ts", "\r");
  await terminal.type("Type a number", "1\r");
  expect(await terminal.exited).toBe(0);
  expect([terminal.text().match(/Do you trust/g).length, existsSync(pie.path("marker"))]).toEqual([1, true]);
  expect(pie.server.requests[0].body.messages[1].content).toBe("Go.\n\npiped\n");
});

test("no is remembered too, and Ctrl+C at the question stores and runs nothing", async () => {
  await using pie = await installed({ files: PROJECT, replies: ["One.", "Two."] });
  const interrupted = onTerminal(pie, 'exec "$@" Go.');
  await interrupted.type("> ", "\x03");
  expect([await interrupted.exited, pie.server.requests.length]).toEqual([130, 0]);
  const terminal = onTerminal(pie, '"$@" Go. && "$@" Again.');
  await terminal.type("> ", "no\r");
  expect([await terminal.exited, existsSync(pie.path("marker"))]).toEqual([0, false]);
});

test("a form is filled in field by field", async () => {
  const form = `import { Type } from "@pie/kernel";
    const fields = Type.Object({ name: Type.String(), age: Type.Integer({ default: 3 }), cat: Type.Boolean() });
    export default { slash: { form: { description: "x", run: async (_, { ask }) => ({ type: "text", text: JSON.stringify(await ask({ type: "form", title: "Who?", fields })) }) } } };`;
  await using pie = await installed({ files: { "form.ts": form } });
  const terminal = onTerminal(pie, '"$@" -e form.ts /form');
  await terminal.type("name: ", "Ada\r\rperhaps\r");
  await terminal.type("Expected", "true\r");
  await terminal.exited;
  expect(terminal.text()).toContain('{"status":"answered","value":{"name":"Ada","age":3,"cat":true}}');
});

test("a slow pipe is waited for", async () => {
  await using pie = await installed({ replies: ["Done."] });
  const terminal = onTerminal(pie, '(until [ -e go ]; do sleep 0.05; done; echo slow) | "$@" Why?');
  await expect.poll(terminal.text).toContain("Waiting for the piped input");
  pie.write({ go: "" });
  await terminal.exited;
  expect(pie.server.requests[0].body.messages[1].content).toBe("Why?\n\nslow\n");
});

test("a flag of a plugin that is not in force offers to get it, and the run goes on", async () => {
  await using pie = await installed({ replies: ["Done."] });
  await pie.run(["remove", "sessions"]);
  const terminal = onTerminal(pie, '"$@" --session-id mine Go.');
  await terminal.type("1. Run: pie extensions enable sessions", "1\r");
  expect([await terminal.exited, terminal.text()]).toEqual([0, expect.stringContaining("Done.")]);
});

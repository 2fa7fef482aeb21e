import { installed } from "@pie/testkit";
import { spawn } from "node-pty";
import { expect, onTestFinished, test } from "vitest";
import { bash, edit, sh, treeOf } from "./setup.ts";

/** Runs pie on a real terminal, and types the answer once it asks. Gives what it had shown by then. */
async function answering(pie, args, answer) {
  const terminal = spawn(pie.command[0], [...pie.command.slice(1), ...args], { cwd: pie.cwd, env: pie.env, cols: 200 });
  onTestFinished(() => terminal.kill("SIGKILL"));
  let shown = "";
  terminal.onData((data) => (shown += data));
  const exited = new Promise((resolve) => terminal.onExit(resolve));
  await expect.poll(() => shown).toMatch(/> $/);
  const question = shown;
  terminal.write(`${answer}\r`);
  await exited;
  return question;
}

test("going back to before an edit offers to restore the files, and undo asks before it takes that back", async () => {
  await using pie = await installed({
    files: { a: "one\n", b: "b\n" },
    replies: ["Hello.", edit("a", "one", "two"), bash("rm b"), "Done."],
  });
  const before = treeOf(pie.cwd);
  for (const prompt of ["Hello.", "Work."]) await pie.run(["--session-id", "s", "-p", prompt]);
  const after = treeOf(pie.cwd);
  const entries = sh(pie, "tail -n +2 ~/.pie/sessions/*/s.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const second = String(entries.findLast(({ data }) => data.role === "user").id);
  expect(await answering(pie, ["sessions", "rewind", "s", second], "restore")).toMatch(
    /Restore 2 files.*revert a.*restore b/s,
  );
  expect(treeOf(pie.cwd)).toEqual(before);

  expect(await answering(pie, ["undo"], "no")).toMatch(/Undo these changes\?.*revert +a.*delete +b \*/s);
  expect(treeOf(pie.cwd)).toEqual(before);
  await answering(pie, ["undo"], "yes");
  expect(treeOf(pie.cwd)).toEqual(after);
});

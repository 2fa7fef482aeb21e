import { mkdirSync } from "node:fs";
import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";

test.each([
  ["an empty .git folder", {}, "kept"],
  ["a .git folder with HEAD", { ".git/HEAD": "" }, "changed"],
  ["a .git folder that has lost its HEAD", { ".git/config": "" }, "changed"],
  ["a .git file", { ".git": "gitdir: ../elsewhere\n" }, "changed"],
])("the workspace reaches up only to a real repository: %s", async (_, git, expected) => {
  const edit = call("edit", { path: "../a", edits: [{ oldText: "kept", newText: "changed" }] });
  await using pie = await installed({ files: { a: "kept", "sub/b": "", ...git }, replies: [edit, "Done."] });
  if (Object.keys(git).length === 0) mkdirSync(pie.path(".git"));
  await pie.run(["-p", "Work."], { cwd: "sub" });
  expect(pie.read("a")).toBe(expected);
});

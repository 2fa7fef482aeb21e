import { installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { bash, sh } from "./setup.ts";

const json = async (pie, args, options) => JSON.parse((await pie.run([...args, "--json"], options)).stdout);
const runs = (...scripts) => scripts.flatMap((script) => [bash(script), "Done."]);
const S = ["--session-id", "s"];

test("in a copy of the workspace, undo and rewind refuse and change neither", async () => {
  await using pie = await installed({ files: { a: "0\n" }, replies: runs("echo 1 > a") });
  await pie.run([...S, "One."]);
  sh(pie, "cp -a . ~/copy");
  const [first] = (await json(pie, ["sessions", "tree", "s"])).data;
  for (const args of [
    ["undo", ...S],
    ["sessions", "rewind", "s", `${first.entryId}`, "--files"],
  ])
    expect((await json(pie, args, { cwd: "~/copy" })).error.code).toBe("other_workspace");
  expect(["a", "~/copy/a"].map(pie.read)).toEqual(["1\n", "1\n"]);
});

test("undo takes the workspace's changes newest first, from any of its folders, and names each run", async () => {
  await using pie = await installed({
    files: { a: "0\n", "sub/b": "" },
    replies: [...runs("echo 1 > a", "echo 2 > ../a", "echo 3 > a"), "An answer."],
  });
  sh(pie, "git init -q");
  await pie.run([...S, "One."]);
  await pie.run(["Two."], { cwd: "sub" });
  await pie.run([...S, "Three."]);
  await pie.run(["A question."]);
  const seen = [];
  for (const action of ["undo", "undo", "undo", "redo", "redo"])
    seen.push(`${(await json(pie, [action], { cwd: "sub" })).data.prompt} ${pie.read("a").trim()}`);
  expect(seen).toEqual(["Three. 2", "Two. 1", "One. 0", "One. 1", "Two. 2"]);
});

/** Two runs, and the entry of the second prompt. */
async function twoRuns(pie) {
  await pie.run([...S, "One."]);
  await pie.run([...S, "Two."]);
  return `${(await json(pie, ["sessions", "tree", "s"])).data[2].entryId}`;
}

test.each(["rewind", "fork"])("after a %s that left the files, undo takes the later run first", async (move) => {
  await using pie = await installed({ files: { a: "a" }, replies: runs("touch one", "rm a") });
  const { id } = (await json(pie, ["sessions", move, "s", await twoRuns(pie)])).data;
  await pie.run(["undo", "--session-id", id]);
  expect(sh(pie, "ls")).toBe("a\none\n");
  await pie.run(["undo", "--session-id", id]);
  expect(sh(pie, "ls")).toBe("a\n");
  expect((await json(pie, ["undo"])).error.code).toBe("nothing_to_undo");
});

test.each([
  ["--force", "0\n"],
  ["--skip", "mine\n"],
])("a conflict fails a rewind each time, until %s settles it", async (flag, content) => {
  await using pie = await installed({ files: { a: "0\n" }, replies: runs("touch one", "echo 2 > a; touch two") });
  const rewind = ["sessions", "rewind", "s", await twoRuns(pie), "--files"];
  pie.write({ a: "mine\n" });
  const error = { code: "conflict", message: expect.stringContaining('"a"') };
  expect([await json(pie, rewind), await json(pie, rewind)]).toMatchObject([{ error }, { error }]);
  expect(sh(pie, "ls")).toBe("a\none\ntwo\n");
  await pie.run([...rewind, flag]);
  expect([sh(pie, "ls"), pie.read("a")]).toEqual(["a\none\n", content]);
});

test("diff reads a conversation that is in use, and a bare id is pointed to --session-id", async () => {
  await using pie = await installed({ replies: runs("echo 1 > a") });
  await pie.run([...S, "One."]);
  expect(await pie.run(["undo", "s"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--session-id") });
  const open = pie.start([...S, "--mode", "rpc"]);
  await expect.poll(() => sh(pie, "find ~/.pie/sessions -name '*.lock'")).not.toBe("");
  const [undo, diff] = [await json(pie, ["undo"]), await json(pie, ["diff"])];
  open.child.stdin.end();
  await open.finished;
  expect([undo.error.code, diff.data.files[0].path]).toEqual(["session_locked", "a"]);
});

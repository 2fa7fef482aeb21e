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

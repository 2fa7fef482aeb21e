import { mkdirSync, rmdirSync } from "node:fs";
import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { bash, withCheckpoints } from "./setup.ts";

test("outside a repository, installed packages are left out though the sandbox holds the place of .git", async () => {
  await using pie = await installed({
    replies: [bash("mkdir node_modules; echo x >node_modules/x; echo a >a"), "Done."],
  });
  await pie.run(["-p", "Work."]);
  const { data } = JSON.parse((await pie.run(["undo", "--dry-run", "--json"])).stdout);
  expect(data.files.map(({ path }) => path)).toEqual(["a"]);
});

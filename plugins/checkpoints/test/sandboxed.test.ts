import { mkdirSync } from "node:fs";
import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { bash, sh, withCheckpoints } from "./setup.ts";

test("outside a repository, installed packages are left out though the sandbox holds the place of .git", async () => {
  await using pie = await installed({
    replies: [bash("mkdir node_modules; echo x >node_modules/x; echo a >a"), "Done."],
  });
  await pie.run(["-p", "Work."]);
  const { data } = JSON.parse((await pie.run(["undo", "--dry-run", "--json"])).stdout);
  expect(data.files.map(({ path }) => path)).toEqual(["a"]);
});

test("a placeholder that goes away is not restored, and a sticky folder of the user's is", async () => {
  await using pie = await withCheckpoints();
  mkdirSync(pie.path(".pie"), 0o1755);
  sh(pie, "mkdir -m 1777 shared; mkdir -m 1755 full; touch full/a");
  await pie.run("rm -r .pie shared full");
  await pie.slash("/undo --yes");
  expect(Object.keys(pie.tree()).sort()).toEqual(["full", "full/a", "shared"]);
});

test.runIf(process.platform === "linux")("undo passes over a file in the sandbox's own /tmp", async () => {
  const path = `/tmp/pie-scratch-${process.pid}.txt`;
  const write = (path) => call("write", { path, content: "new" });
  await using pie = await installed({
    replies: [bash(`echo a >${path}`), call("read", { path }), write(path), write("m"), "Done."],
  });
  await pie.run(["-p", "Work."]);
  expect(JSON.stringify(pie.server.requests.at(-1).body)).toContain("Overwrote");
  const { ok, data } = JSON.parse((await pie.run(["undo", "--json"])).stdout);
  expect([ok, data.files.map(({ path }) => path)]).toEqual([true, ["m"]]);
});

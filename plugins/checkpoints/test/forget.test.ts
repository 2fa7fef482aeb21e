import { readdirSync } from "node:fs";
import { installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { bash, treeOf } from "./setup.ts";

const store = (pie) => `${pie.home}/checkpoints/1`;
const shelves = (pie) => ["objects", "records", "running", "trees"].map((name) => readdirSync(`${store(pie)}/${name}`));
const stored = (pie) => JSON.stringify(treeOf(store(pie)));
const run = (pie, command, ...flags) => {
  pie.server.replies.push(bash(command), "Done.");
  return pie.run([...flags, "-p", "Work."]);
};

test("--no-session leaves the store as it found it, also when it goes on from a stored conversation", async () => {
  await using pie = await installed({ files: { a: "one\n" } });
  expect(await run(pie, "echo PRIVATE >q", "--no-session")).toMatchObject({ code: 0 });
  expect(shelves(pie).flat()).toEqual([]);

  await run(pie, "rm q; echo two >a", "--session-id", "s1");
  const before = shelves(pie);
  await run(pie, "echo HIDDEN >r", "--no-session", "--session-id", "s1");
  expect([pie.read("r"), shelves(pie)]).toEqual(["HIDDEN\n", before]);
  await pie.run(["undo"]);
  expect(pie.read("a")).toBe("one\n");
});

test("deleting a conversation deletes its checkpoints, but for those that a fork has", async () => {
  await using pie = await installed({ files: { a: "one\n" } });
  await run(pie, "echo two >a", "--session-id", "s1");
  const fork = JSON.parse((await pie.run(["sessions", "fork", "s1", "--json"])).stdout).data.id;
  await run(pie, "echo PRIVATE >q", "--session-id", "s1");
  await run(pie, "rm q", "--session-id", "s1");
  expect(stored(pie)).toContain("PRIVATE");

  expect(await pie.run(["sessions", "delete", "s1"])).toMatchObject({ code: 0, stderr: "" });
  expect(stored(pie)).not.toContain("PRIVATE");
  await pie.run(["undo", "--session-id", fork]);
  expect(pie.read("a")).toBe("one\n");
  await pie.run(["sessions", "delete", fork]);
  expect(shelves(pie).flat()).toEqual([]);
});

test("a run in progress can still be undone after another conversation with the same content is deleted", async () => {
  await using pie = await installed({ files: { a: "one\n" } });
  await run(pie, "echo two >a", "--session-id", "s1");
  const slow = run(pie, "rm a; touch began; until [ -e go ]; do sleep 0.05; done", "--session-id", "s2");
  await expect.poll(() => readdirSync(pie.cwd), { timeout: 20_000 }).toContain("began");
  await pie.run(["sessions", "delete", "s1"]);
  pie.write({ go: "" });
  await slow;
  await pie.run(["undo", "--session-id", "s2"]);
  expect(pie.read("a")).toBe("two\n");
});

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { pause, sh, withCheckpoints } from "./setup.ts";

const STORE = "~/.pie/checkpoints/1";
const objects = (pie) => readdirSync(pie.path(`${STORE}/objects`)).length;
const FILES = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`f${i}`, `content ${i}\n`]));
const COMMIT = "git init -q; git add .; git commit -qm x";
const FORGET =
  "git update-ref -d HEAD; git rm -rq --cached .; git reflog expire --expire=now --all; git gc -q --prune=now";

test("the store stays within its size: the newest runs can be undone, and an older one says that it expired", async () => {
  await using pie = await withCheckpoints({ a: "", still: "here" }, { maxMB: 1 });
  for (let i = 0; i < 12; i++) await pie.run("head -c 200000 /dev/urandom > a");
  expect(Number.parseInt(sh(pie, `du -sb ${STORE}`), 10)).toBeLessThan(1 << 20);
  await pie.run("rm still");
  await pie.slash("/undo");
  expect(pie.read("still")).toBe("here");
  await pie.slash("/undo");
  const all = async () => {
    for (let i = 0; i < 11; i++) await pie.slash("/undo");
  };
  await expect(all()).rejects.toMatchObject({ code: "checkpoint_expired" });
});

test("checkpoints past their age go, with their content", async () => {
  await using pie = await withCheckpoints({ a: "secret" });
  await pie.run("rm a");
  sh(pie, `touch -d '31 days ago' ${STORE}/*/*; rm ${STORE}/tally`);
  await pie.run("true");
  expect(objects(pie)).toBe(0);
  await expect(pie.slash("/undo")).rejects.toMatchObject({ code: "checkpoint_expired" });
});

test("a damaged copy is reported and never written", async () => {
  await using pie = await withCheckpoints({ a: "old" });
  await pie.run("printf new > a");
  sh(pie, `printf bad > $(grep -l old ${STORE}/objects/*)`);
  expect(await pie.slash("/undo")).toContain("its copy is gone or damaged");
  expect(pie.read("a")).toBe("new");
});

test("what git has is not copied until a run changes it, and then outlives git's copy", async () => {
  await using pie = await withCheckpoints(
    { ...FILES, ".gitattributes": "*.txt text\n", "crlf.txt": "a\r\n" },
    { copyMB: 0 },
  );
  sh(pie, `${COMMIT}; git gc -q`);
  await pie.run("true");
  // One to try git with, and the file whose bytes differ from git's.
  expect(objects(pie)).toBe(2);
  await pie.run("rm f* crlf.txt");
  sh(pie, "rm -rf .git");
  await pie.slash("/undo");
  expect([...Object.keys(FILES), "crlf.txt"].map(pie.read)).toEqual([...Object.values(FILES), "a\r\n"]);
});

test("a file that git has forgotten is copied before the next run", async () => {
  await using pie = await withCheckpoints(FILES, { copyMB: 0 });
  sh(pie, COMMIT);
  await pause(40);
  await pie.run("true");
  sh(pie, FORGET);
  await pie.run("rm f*");
  await pie.slash("/undo");
  expect(Object.keys(FILES).map(pie.read)).toEqual(Object.values(FILES));
});

test.each([
  ["a small repository", {}, {}],
  ["a large one where git is not installed", { copyMB: 0 }, { env: { PATH: "/nonexistent" } }],
])("%s is restored even if the run deletes .git", async (_name, limits, options) => {
  await using pie = await withCheckpoints(FILES, limits, options);
  sh(pie, COMMIT);
  await pie.run(() => sh(pie, "rm -rf .git f*"));
  await pie.slash("/undo");
  expect(Object.keys(FILES).map(pie.read)).toEqual(Object.values(FILES));
});

test("if the run deletes the objects that were relied on, undo says which files are lost", async () => {
  await using pie = await withCheckpoints(FILES, { copyMB: 0 });
  sh(pie, COMMIT);
  await pie.run("rm -rf .git f19");
  expect(await pie.slash("/undo")).toMatch(/leave +f19 \* \(its copy is gone/);
});

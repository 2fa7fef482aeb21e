import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { editing, withFiles } from "./setup.ts";

test.each([
  ["@scope/x.d.ts", "scope/x.d.ts"],
  ["a\u3000b", "a b"],
  ["9.41\u202fAM.txt", "9.41 AM.txt"],
])("%j is taken literally", async (path, lookalike) => {
  await using pie = await withFiles({ [lookalike]: "other" });
  await pie.call("write", { path, content: "mine" });
  expect((await pie.call("read", { path })).text).toBe("mine");
  expect([pie.read(path), pie.read(lookalike)]).toEqual(["mine", "other"]);
});

test.each([
  ["@a.ts", "a.ts"],
  ["9.41 AM.txt", "9.41\u202fAM.txt"],
  ["l'\u00e9cran", "l\u2019e\u0301cran"],
])("a missing %j is found under a like name, for reading only", async (path, actual) => {
  await using pie = await withFiles({ [actual]: "text" });
  expect((await pie.call("read", { path })).text).toBe(`text\n[The file's exact path is ${pie.path(actual)}]`);
  expect((await pie.call("edit", editing(path, ["text", "x"]))).text).toContain("no such file");
});

test("~ is the user's home, and ~name is a name", async () => {
  await using pie = await withFiles({ "~/notes": "at home" });
  expect((await pie.call("read", { path: "~/notes" })).text).toBe("at home");
  await pie.call("write", { path: "~draft", content: "here" });
  expect(pie.read("./~draft")).toBe("here");
});

test("gates are told the path that is really touched", async () => {
  const effects = [];
  const spy = { hooks: { gate: (call) => void effects.push(...call.effects) } };
  await using pie = await withFiles({ "~/deep/a b": "x" }, { spy });
  symlinkSync(pie.path("~/deep"), pie.path("out"));
  await pie.call("write", { path: "out/../new/f", content: "x" });
  await pie.call("edit", editing("out/a b", ["x", "y"]));
  await pie.call("read", { path: "out/a\u00a0b" });
  expect(effects).toEqual([
    { kind: "write", target: pie.path("~/new/f") },
    { kind: "write", target: pie.path("~/deep/a b") },
    { kind: "read", target: pie.path("~/deep/a b") },
  ]);
  expect(pie.read("~/new/f")).toBe("x");
});

test.each([
  ["is empty", ""],
  ["NUL character", "a\0b"],
  ["form a loop", "loop"],
  ["is a file, not a folder", "file/x"],
  ["name is too long", "x".repeat(5000)],
])("a bad path names its cause: %s", async (words, path) => {
  await using pie = await withFiles({ file: "" });
  symlinkSync("loop", pie.path("loop"));
  for (const { text } of [await pie.call("read", { path }), await pie.call("write", { path, content: "" })]) {
    expect(text).toContain(words);
    expect(text.length).toBeLessThan(400);
  }
});

test("a path that ends in a slash is never made a file", async () => {
  await using pie = await withFiles();
  expect((await pie.call("write", { path: "new/", content: "" })).text).toBe("Cannot write new/: it names a folder.");
});

import { chmodSync, linkSync, lstatSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { editing, numbered, utf16le, withFiles } from "./setup.ts";

test("an edit gives the model one line and the user a diff", async () => {
  await using pie = await withFiles({ f: numbered(40) });
  const { text, view } = await pie.call("edit", editing("f", ["line 30\n", ""], ["line 1\n", "a\nb\n"]));
  expect(text).toBe("Edited f in 2 places, from line 1.");
  expect(view).toEqual({
    type: "diff",
    path: pie.path("f"),
    patch:
      "@@ -1,4 +1,5 @@\n-line 1\n+a\n+b\n line 2\n line 3\n line 4\n" +
      "@@ -27,7 +28,6 @@\n line 27\n line 28\n line 29\n-line 30\n line 31\n line 32\n line 33\n",
  });
});

test("one failing edit stops them all", async () => {
  await using pie = await withFiles({ f: "a b" });
  const result = await pie.call("edit", editing("f", ["a", "A"], ["c", "C"]));
  expect(result).toMatchObject({ isError: true, text: expect.stringContaining("Nothing was changed. edits[1]") });
  expect(pie.read("f")).toBe("a b");
});

test("a UTF-16 file is read as text and saved as UTF-16", async () => {
  await using pie = await withFiles({ f: utf16le("naïve\r\n漢字\r\n") });
  expect((await pie.call("read", { path: "f" })).text).toBe("naïve\r\n漢字\r\n");
  await pie.call("edit", editing("f", ["漢字", "かな"]));
  expect(pie.bytes("f")).toEqual(utf16le("naïve\r\nかな\r\n"));
});

test("links and the mode are kept", async () => {
  await using pie = await withFiles({ real: "old" });
  chmodSync(pie.path("real"), 0o755);
  symlinkSync("real", pie.path("link"));
  linkSync(pie.path("real"), pie.path("twin"));
  await pie.call("edit", editing("link", ["old", "new"]));
  expect(lstatSync(pie.path("link")).isSymbolicLink()).toBe(true);
  expect(statSync(pie.path("real")).mode & 0o777).toBe(0o755);
  expect(pie.read("twin")).toBe("new");
});

test("edits in one reply land in order, however the path is spelled", async () => {
  await using pie = await withFiles({ "a.ts": numbered(9) });
  const edits = [editing("a.ts", ["line 1", "one"]), editing("./a.ts", ["line 9", "nine"], ["one", "ONE"])];
  await pie.reply({ calls: edits.map((args) => ({ name: "edit", args })) });
  expect(pie.read("a.ts")).toBe(numbered(9).replace("line 1", "ONE").replace("line 9", "nine"));
});

test("conversations that edit one file at once lose nothing", async () => {
  await using pie = await withFiles({ f: numbered(9) });
  const edit = (i) => pie.kernel.open().call("edit", editing("f", [`line ${i}`, `LINE ${i}`]));
  await Promise.all([1, 2, 3, 4, 5, 6, 7, 8, 9].map(edit));
  expect(pie.read("f")).toBe(numbered(9).toUpperCase());
});

test("thousands of edits land, and their diff is bounded", async () => {
  await using pie = await withFiles({ f: numbered(50_000) });
  const pairs = Array.from({ length: 5000 }, (_, i) => [`line ${i * 10 + 1}\n`, ""]);
  const { view } = await pie.call("edit", editing("f", ...pairs));
  expect(pie.read("f")).toBe(numbered(50_000).replace(/^line \d*1\n/gm, ""));
  expect(view.patch.length).toBeLessThan(101_000);
  expect(view.patch).toMatch(/\n\\ The diff is too large to show in full\n$/);
});

test("a missing file and a huge one are refused", async () => {
  await using pie = await withFiles({ huge: "a" });
  truncateSync(pie.path("huge"), 3e9);
  expect((await pie.call("edit", editing("huge", ["a", "b"]))).text).toContain("3 GB is over the limit of 64 MB");
  expect((await pie.call("edit", editing("none", ["a", "b"]))).text).toContain("no such file. To create it, use write");
});

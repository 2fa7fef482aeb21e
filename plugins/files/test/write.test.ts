import { readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import store from "@pie/store";
import { describe, expect, test } from "vitest";
import { editing, numbered, raw, utf16be, utf16le, withFiles } from "./setup.ts";

const f = { path: "f" };
const rewrite = { path: "f", content: "new\n" };

test("a new file gets its folders and exactly its content", async () => {
  await using pie = await withFiles();
  expect((await pie.use("write", { path: "a/b/c", content: "1\r\n$&\n" })).text).toBe("Created a/b/c (2 lines).");
  expect(pie.read("a/b/c")).toBe("1\r\n$&\n");
});

describe("an overwrite is refused", () => {
  test("of a file that was never read", async () => {
    await using pie = await withFiles({ f: "old" });
    expect(await pie.use("write", rewrite)).toMatchObject({ isError: true, text: expect.stringContaining("not read") });
    expect(pie.read("f")).toBe("old");
  });

  test("in the reply that asks to read it", async () => {
    await using pie = await withFiles({ f: "old" });
    const [, result] = await pie.reply({
      calls: [
        { name: "read", args: f },
        { name: "write", args: rewrite },
      ],
    });
    expect(result.text).toContain("not read");
    expect((await pie.use("write", rewrite)).text).toContain("Overwrote");
  });

  test("after someone else's change, even once the model has edited the file", async () => {
    await using pie = await withFiles({ f: "a b" });
    await pie.use("read", f);
    pie.write({ f: "a B" });
    expect((await pie.use("write", rewrite)).text).toContain("changed since you read it");
    await pie.use("edit", editing("f", ["a", "A"]));
    expect((await pie.use("write", rewrite)).text).toContain("changed since you read it");
    expect(pie.read("f")).toBe("A B");
  });

  test("after the user takes back the model's edit", async () => {
    await using pie = await withFiles({ f: "a" });
    await pie.use("read", f);
    await pie.use("edit", editing("f", ["a", "b"]));
    pie.write({ f: "a" });
    expect((await pie.use("write", rewrite)).text).toContain("changed since you read it");
  });

  test("until every page has been read", async () => {
    await using pie = await withFiles({ f: `\uFEFF${numbered(4500)}` });
    await pie.use("read", { path: "f", offset: 4001 });
    await pie.use("read", f);
    expect((await pie.use("write", rewrite)).text).toContain("only part");
    await pie.use("read", { path: "f", offset: 2001 });
    expect((await pie.use("write", rewrite)).text).toContain("Overwrote");
  });

  test("on a branch from before the read, and once the read is compacted away", async () => {
    await using pie = await withFiles({ f: "old" });
    const { log } = pie.conversation;
    await pie.use("read", f);
    const afterRead = log.branch.at(-1).id;
    log.moveTo(0);
    expect((await pie.use("write", rewrite)).text).toContain("not read");
    log.moveTo(afterRead);
    pie.conversation.reset("compaction", []);
    expect((await pie.use("write", rewrite)).text).toContain("not read");
    log.moveTo(afterRead);
    expect((await pie.use("write", rewrite)).text).toContain("Overwrote");
  });

  test.each([
    ["unknown encoding", raw("caf\xe9")],
    ["binary", raw("\0\x01")],
    ["too large to read whole", Buffer.alloc(2e6, "a\n")],
  ])("of what the model cannot see: %s", async (words, bytes) => {
    await using pie = await withFiles({ f: bytes });
    await pie.use("read", f);
    expect((await pie.use("write", { path: "f", content: "caf�" })).text).toContain(words);
    expect(pie.bytes("f").equals(bytes)).toBe(true);
  });
});

describe("an overwrite is allowed", () => {
  test("after the model's own writes and edits", async () => {
    await using pie = await withFiles();
    const results = await pie.reply({
      calls: [
        { name: "write", args: { path: "f", content: "a\nb\n" } },
        { name: "edit", args: editing("f", ["a", "A"]) },
        { name: "write", args: rewrite },
      ],
    });
    expect(results[2]).toMatchObject({
      text: "Overwrote f (1 line, was 2).",
      view: { type: "diff", patch: "@@ -1,2 +1,1 @@\n-A\n-b\n+new\n" },
    });
  });

  test("after a resume", async () => {
    await using pie = await withFiles({ f: "old" });
    await pie.use("read", f);
    const { log, model } = pie.conversation;
    const resumed = pie.kernel.open({ model, entries: JSON.parse(JSON.stringify(log.branch)) });
    expect((await pie.use("write", rewrite, resumed)).text).toContain("Overwrote");
  });

  test("of an empty file that was never read", async () => {
    await using pie = await withFiles({ f: "" });
    await pie.use("write", rewrite);
    expect(pie.read("f")).toBe("new\n");
  });
});

test.each([
  ["a byte order mark", "\uFEFFa\n", "\uFEFFa\nb\nc\n"],
  ["CRLF", "a\r\n", "a\r\nb\r\nc\r\n"],
  ["mixed endings", "a\r\nx\r\nc\n", "a\r\nb\r\nc\n"],
  ["UTF-16LE", utf16le("a\r\n"), utf16le("a\r\nb\r\nc\r\n")],
  ["UTF-16BE", utf16be("a\n"), utf16be("a\nb\nc\n")],
])("an overwrite keeps %s", async (_, old, expected) => {
  await using pie = await withFiles({ f: old });
  await pie.use("read", f);
  expect((await pie.use("write", { path: "f", content: "a\nb\nc\n" })).text).toContain("It keeps its");
  expect(pie.bytes("f")).toEqual(Buffer.from(expected));
});

test("the same content leaves the file alone", async () => {
  await using pie = await withFiles({ f: "new\n" });
  const { ino } = statSync(pie.path("f"));
  await pie.use("read", f);
  expect((await pie.use("write", rewrite)).text).toBe("f already has this content.");
  expect(statSync(pie.path("f")).ino).toBe(ino);
});

test.each([
  ["// ... the remainder is unchanged", true],
  ["  # rest of the file as before", true],
  ["<!-- existing content -->", true],
  ["// Counts the lines.", false],
  ["const unchanged = true;", false],
])("a shorter rewrite that holds %j is warned of: %s", async (line, warned) => {
  await using pie = await withFiles({ f: numbered(400) });
  await pie.use("read", f);
  const { text, details } = await pie.use("write", { path: "f", content: `${numbered(10)}${line}\n` });
  expect(text).toContain("Overwrote f (11 lines, was 400).");
  expect([text.includes("Warning"), text.includes(details.undo)]).toEqual([warned, warned]);
});

describe("undo", () => {
  test("has a private copy of the old bytes", async () => {
    await using pie = await withFiles({ f: utf16le("old") });
    await pie.use("read", f);
    const { undo } = (await pie.use("write", rewrite)).details;
    expect(undo.startsWith(pie.home)).toBe(true);
    expect(pie.bytes(undo)).toEqual(utf16le("old"));
    expect(statSync(undo).mode & 0o777).toBe(0o600);
  });

  test("drops the oldest copies past a count and past a size", async () => {
    const copies = Array.from({ length: 250 }, (_, i) => [`~/.pie/undo/${1e12 + i}-x`, "x"]);
    await using pie = await withFiles({ f: "old", ...Object.fromEntries(copies) });
    const kept = () => readdirSync(join(pie.home, "undo")).sort();
    await pie.use("read", f);
    await pie.use("write", rewrite);
    expect([kept().length, kept()[0]]).toEqual([200, `${1e12 + 51}-x`]);
    truncateSync(pie.path(copies[248][0]), 300e6);
    await pie.use("write", { path: "f", content: "newer" });
    expect([kept().length, kept()[0]]).toEqual([3, `${1e12 + 249}-x`]);
  });

  test("that cannot be kept is a warning", async () => {
    await using pie = await withFiles({ f: "old", "~/.pie/undo": "a file is in the way" });
    await pie.use("read", f);
    expect((await pie.use("write", rewrite)).text).toContain("no copy was kept");
    expect(pie.read("f")).toBe("new\n");
  });
});

test.each([
  ["ENOSPC", "the disk is full"],
  ["EACCES", "permission is denied"],
  ["EIO", "EIO from the system"],
])("%s is put in plain words", async (code, words) => {
  const replace = () => {
    throw Object.assign(new Error(`${code} from the system`), { code, syscall: "write" });
  };
  const failing = { services: { store: async () => ({ ...(await store.services.store()), replace }) } };
  await using pie = await withFiles({}, { store: failing });
  expect(await pie.call("write", rewrite)).toMatchObject({ isError: true, text: `Cannot write f: ${words}.` });
});

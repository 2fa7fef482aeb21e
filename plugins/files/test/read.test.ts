import { execFileSync } from "node:child_process";
import { appendFileSync, truncateSync } from "node:fs";
import { open } from "node:fs/promises";
import { crc32, deflateSync } from "node:zlib";
import { missing } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import { encodingOf } from "../src/encoding.ts";
import { seekLine } from "../src/page.ts";
import { numbered, raw, utf16be, utf16le, withFiles } from "./setup.ts";

async function read(content, args = {}) {
  const { path = "f" } = args;
  await using pie = await withFiles({ [path]: content });
  return await pie.call("read", { path, ...args });
}

describe("text", () => {
  test.each([
    ["as it is", "a\r\n\tb", {}, "a\r\n\tb"],
    ["without its byte order mark", "\uFEFFport=1", {}, "port=1"],
    ["that is empty", "", {}, "[The file is empty.]"],
    ["by lines", numbered(5), { offset: 2, limit: 2 }, "line 2\nline 3\n[Lines 2-3 of 5. Continue with offset=4.]"],
    ["to its very end", "a\nb\n", { offset: 2, limit: 1 }, "b\n"],
    ["to an unended last line", "a\nb", { offset: 2, limit: 1 }, "b"],
    ["past its end", "a\nb\n", { offset: 3 }, "Offset 3 is past the end: the file has 2 lines."],
    ["whose UTF-16 holds the byte of a newline", utf16be("\u0a0a\u0100\u0a00\nb\n"), { offset: 2 }, "b\n"],
    ["in Latin-1", raw("caf\xe9"), {}, "caf�\n[� stands for bytes that are not UTF-8. The edit tool keeps them.]"],
    ["named like an image", "GIF89a is a format", { path: "x.png" }, "GIF89a is a format"],
  ])("%s", async (_, content, args, expected) => {
    expect((await read(content, args)).text).toBe(expected);
  });

  test("is capped at 2,000 lines and at 50 kB", async () => {
    expect((await read(numbered(3000), { limit: 9999 })).text).toBe(
      `${numbered(2000)}[Lines 1-2000 of 3000. Continue with offset=2001.]`,
    );
    expect((await read(`${"x".repeat(999)}\n`.repeat(60))).text).toMatch(/x\n\[Lines 1-50 of 60\. .*=51\.]$/);
  });

  test.each([(text) => Buffer.from(text), utf16le])("of a large file comes whole, page by page", async (encoded) => {
    const text = numbered(100_000).replaceAll("line", "lïne 😀");
    await using pie = await withFiles({ f: encoded(text) });
    let pages = "";
    for (let offset = 1; offset; ) {
      const [page, note] = (await pie.call("read", { path: "f", offset })).text.split("[");
      pages += page;
      offset = Number(note?.match(/offset=(\d+)/)[1]);
    }
    expect(pages === text).toBe(true);
  });

  test("with an overlong line shows whole characters, and where the rest starts", async () => {
    const { text } = await read(`a\n${"€".repeat(70_000)}\nb\n`, { offset: 2 });
    expect(text).toBe(
      `${"€".repeat(16_666)}\n[Line 2 is cut short. For more of it, run: tail -c +50001 FILE | head -c 50000. For the next line, use offset=3.]`,
    );
  });
});

describe("a 3 GB log", () => {
  async function withLog() {
    const pie = await withFiles({ log: numbered(2000) });
    truncateSync(pie.path("log"), 3e9);
    appendFileSync(pie.path("log"), "\nthe end\n");
    return pie;
  }

  test("gives its first lines and its last", async () => {
    await using pie = await withLog();
    expect((await pie.call("read", { path: "log", limit: 10 })).text).toBe(
      `${numbered(10)}[Lines 1-10 of a file of 3 GB. Continue with offset=11.]`,
    );
    expect((await pie.call("read", { path: "log", offset: 2002 })).text).toBe("the end\n");
  });

  test("can be left in the middle of a search", async () => {
    await using pie = await withLog();
    await using handle = await open(pie.path("log"));
    const controller = new AbortController();
    setImmediate(() => controller.abort(new Error("left")));
    const file = { fd: handle.fd, encoding: encodingOf(raw("")) };
    await expect(seekLine(file, 2002, controller.signal)).rejects.toThrow("left");
  });
});

describe("what is not text gets one line", () => {
  test.each([
    ["binary file of 8 bytes", raw("\x7fELF\x02\x01\x01\0")],
    ["binary file of 4 bytes", raw("\x1f\x8b\x08\x08")],
    ["PDF file of 9 bytes", raw("%PDF-1.7\n")],
  ])("a %s", async (kind, bytes) => {
    expect(await read(bytes)).toMatchObject({ isError: true, text: `Cannot read f: it is a ${kind}, not text.` });
  });

  test.skipIf(missing("mkfifo", "coreutils"))("a folder, a FIFO and a device, from every tool", async () => {
    await using pie = await withFiles({ "folder/f": "" });
    execFileSync("mkfifo", [pie.path("fifo")]);
    for (const [path, kind] of [
      ["folder", "folder"],
      ["fifo", "named pipe (FIFO)"],
      ["/dev/null", "device"],
    ]) {
      const calls = { read: {}, write: { content: "x" }, edit: { edits: [{ oldText: "a", newText: "b" }] } };
      for (const [name, args] of Object.entries(calls)) {
        const { text } = await pie.call(name, { path, ...args });
        expect(text).toBe(`Cannot ${name} ${path}: it is a ${kind}, not a regular file.`);
      }
    }
  });
});

describe("images", () => {
  const u32 = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  function png(width, height) {
    const chunk = (name, data) => [u32(data.length), raw(name), data, u32(crc32(Buffer.concat([raw(name), data])))];
    return Buffer.concat([
      raw("\x89PNG\r\n\x1a\n"),
      ...chunk("IHDR", Buffer.concat([u32(width), u32(height), Buffer.of(8, 0, 0, 0, 0)])),
      ...chunk("IDAT", deflateSync(Buffer.alloc((width + 1) * height))),
      ...chunk("IEND", raw("")),
    ]);
  }

  test("the format comes from the bytes, not the name", async () => {
    expect((await read(png(3, 2), { path: "x.jpg" })).content).toEqual([
      { type: "text", text: expect.stringContaining("PNG image, 3x2") },
      { type: "image", mimeType: "image/png", data: png(3, 2).toString("base64") },
    ]);
  });

  test.each([
    ["too wide", png(9000, 1), /9000x1.*scale a copy down/],
    ["too heavy", Buffer.concat([png(1, 1), Buffer.alloc(4e6)]), /4 MB.*scale a copy down/],
    ["cut short", png(9, 9).subarray(0, -14), /cut short/],
    ["only a signature", png(1, 1).subarray(0, 12), /binary file/],
  ])("one that is %s is not sent", async (_, bytes, words) => {
    expect((await read(bytes)).content).toEqual([{ type: "text", text: expect.stringMatching(words) }]);
  });
});

test("a page is shorter in a small window, and ends with a whole line", async () => {
  await using pie = await withFiles({ f: numbered(2000) });
  pie.conversation.model.contextWindow = 8000;
  const { text, details } = await pie.call("read", { path: "f" });
  expect(text).toBe(`${numbered(812)}[Lines 1-812 of 2000. Continue with offset=813.]`);
  expect(details.more).toBe(true);
});

import { applyPatch } from "diff";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diffView } from "../src/diff-view.ts";
import { occurrences } from "../src/occurrences.ts";
import { splice } from "../src/splice.ts";
import { editing, numbered, raw, utf16be, utf16le } from "./setup.ts";

const spliced = (file, ...pairs) => splice(Buffer.from(file), editing("", ...pairs).edits).bytes;
const SEEDED = { seed: 2, numRuns: 1500 };

describe("line endings", () => {
  test.each([
    ["are ignored in matching", "a\r\nb\r\nc\n", "a\nb", "a\nB", "a\r\nB\r\nc\n"],
    ["are ignored in the edit too", "a\nb\n", "a\r\nb", "a\r\nB", "a\nB\n"],
    ["of new lines are the local ones", "a\nb\r\nc\n", "b", "b\nx", "a\nb\r\nx\r\nc\n"],
    ["of new lines after an unended one are those before", "a\r\nb", "b", "b\nx", "a\r\nb\r\nx"],
    ["stay inside a match", "a\nb\r\nc\nd\r\n", "a\nb\nc\nd", "x\nA\nb\nc\nD", "x\nA\r\nb\r\nc\nD\r\n"],
    ["move with their line", "a\r\nb\n", "a\nb\n", "b\na\n", "b\na\r\n"],
    ["go whole when a match starts at one", "a\r\nb\r\n", "\nb", "", "a\r\n"],
    ["do not include a lone CR", "a\rb\n", "b", "b\nc", "a\rb\nc\n"],
  ])("%s", (_, file, oldText, newText, expected) => {
    expect(String(spliced(file, [oldText, newText]))).toBe(expected);
  });
});

describe("encodings", () => {
  test("a byte order mark hides nothing, and stays", () => {
    expect(spliced("\uFEFFport=1", ["port=1", "port=2"])).toEqual(raw("\xef\xbb\xbfport=2"));
  });

  test.each([utf16le, utf16be])("UTF-16 matches whole characters only", (encoded) => {
    // The bytes of "A" occur across the first two characters, and again across the next two.
    expect(spliced(encoded("\u4100\u4100\u4100 A\r\n"), ["A", "😀\nB"])).toEqual(
      encoded("\u4100\u4100\u4100 😀\r\nB\r\n"),
    );
  });

  test.each(["\xe9", "\xd6\xd0\xce\xc4\x81\x40"])("bytes that are not UTF-8 stay: %j", (foreign) => {
    const rest = `\n${numbered(48)}${foreign}\n`;
    expect(spliced(raw(`x=1${rest}`), ["x=1", "x=2"])).toEqual(raw(`x=2${rest}`));
  });

  test("an unreadable byte that is repeated as context stays", () => {
    const file = raw("caf\xe9 = 1 # \xe0 la\n");
    expect(spliced(file, ["caf� = 1 # � la", "caf� = 2 # � la"])).toEqual(raw("caf\xe9 = 2 # \xe0 la\n"));
  });

  test("an unreadable byte can be replaced on purpose", () => {
    expect(String(spliced(raw("caf\xe9s\n"), ["caf�s", "cafés"]))).toBe("cafés\n");
  });

  test("the stand-in for an unreadable byte is never written", () => {
    expect(() => spliced(raw("a \xe9 b"), ["a � b", "A � B"])).toThrow("cannot be written back");
  });

  test("a real replacement character is text like any other", () => {
    expect(String(spliced("a � b", ["a � b", "A � B"]))).toBe("A � B");
  });

  test.each(["\\", "�"])("half of a GBK character is not edited: %j", (half) => {
    expect(() => spliced(raw('s = "\x95\x5c"'), [half, "/"])).toThrow("cut a character in two");
  });

  test("half of an emoji does not match", () => {
    expect(() => spliced("😀", ["\ud83d", "x"])).toThrow("not in the file");
  });
});

describe("matching", () => {
  test("dollar signs are written as they are", () => {
    expect(String(spliced("<x>", ["x", "pid=$$; m='$&'; re='z$'"]))).toBe("<pid=$$; m='$&'; re='z$'>");
  });

  test("every edit matches the original, in any order", () => {
    expect(String(spliced("one two", ["two", "one"], ["one ", "two "]))).toBe("two one");
  });

  test("a near miss shows the nearest text", () => {
    const block = (limit) => `def f():\n  a = 1\n  limit = ${limit}\n  b = 2\n  return a`;
    expect(() => spliced(`${numbered(30)}${block(10)}\n`, [block(20), "x"])).toThrow(
      "differs at line 33:\n31|def f():\n32|  a = 1\n33|  limit = 10\n34|  b = 2\n35|  return a",
    );
  });

  test("a wrong indent is a miss", () => {
    expect(() => spliced("if a:\n    b()\n    c()\n", ["if a:\n  b()\n  c()", "x"])).toThrow("differs at line 2");
  });

  test("a miss in a long line shows the part that matters", () => {
    const padding = "pad ".repeat(5000);
    expect(() => spliced(`${padding}timeout=1 ${padding}`, ["timeout=2", "x"])).toThrow(/1\|….{100}timeout=1.{91}…$/);
  });

  test.each([
    ["ambiguous_match", "2 times, on lines 1, 3", "x\ny\nx\n", [["x", "z"]]],
    ["ambiguous_match", "2 times, on line 1", "aaa", [["aa", "b"]]],
    [
      "ambiguous_match",
      "edits[1]: oldText occurs at least 100",
      `${"a".repeat(200)}z`,
      [
        ["z", ""],
        ["a", ""],
      ],
    ],
    [
      "overlapping_edits",
      "overlaps edits[0]",
      "abc",
      [
        ["ab", "x"],
        ["bc", "y"],
      ],
    ],
    ["no_match", "Nothing in it is similar", "abc", [["xyz", ""]]],
    ["no_change", "the same", "a\nb", [["a\nb", "a\r\nb"]]],
    ["empty_match", "empty", "", [["", "x"]]],
    ["invalid", "at least one", "a", []],
    ["too_large", "limit", "a", [["a".repeat(1e6 + 1), ""]]],
  ])("%s: %s", (code, words, file, pairs) => {
    expect(() => spliced(file, ...pairs)).toThrow(
      expect.objectContaining({ code, message: expect.stringContaining(words) }),
    );
  });
});

describe("for any input", () => {
  const textOf = (pieces, options) => fc.string({ unit: fc.constantFrom(...pieces), ...options });
  const prose = textOf(["a", " ", "\n", "\r\n", "\r", "é", "漢", "😀", "$&", "\u0a0d", "\u0d0a"]);
  const brokenUtf8 = textOf(["\xe2\x82", "\xf0\x9f\x98", "\xed\xa0\x80", "\xef\xbf\xbd", "\xc3", "\x80", "\r", "\n"]);
  const formats = fc.constantFrom(
    { bom: raw(""), unit: 1, encode: (text) => Buffer.from(text) },
    { bom: raw("\xef\xbb\xbf"), unit: 1, encode: (text) => Buffer.from(text) },
    { bom: utf16le(""), unit: 2, encode: (text) => utf16le(text).subarray(2) },
    { bom: utf16be(""), unit: 2, encode: (text) => utf16be(text).subarray(2) },
  );
  const filler = fc.array(fc.oneof(prose, fc.uint8Array(), brokenUtf8.map(raw)), { maxLength: 4 });
  const lf = (text) => text.replaceAll("\r\n", "\n");

  test("an edit changes no byte outside its match", () => {
    const property = fc.property(formats, filler, filler, prose, prose, (format, above, below, old, fresh) => {
      const bytesOf = (parts) => Buffer.concat(parts.map((p) => (typeof p === "string" ? format.encode(p) : p)));
      const head = bytesOf([format.bom, " ", ...above]);
      const before = head.subarray(0, head.length - (head.length % format.unit));
      const after = bytesOf(below);
      const [oldText, newText] = [`<old${old}>`, `<new${fresh.replaceAll("\r", "")}>`];

      const result = spliced(bytesOf([before, oldText, after]), [oldText, newText]);
      const end = result.length - after.length;
      expect(result.subarray(0, before.length)).toEqual(before);
      expect(result.subarray(end)).toEqual(after);
      const decoder = new TextDecoder(format.unit === 1 ? "utf-8" : format.bom[0] === 0xff ? "utf-16le" : "utf-16be");
      expect(lf(decoder.decode(result.subarray(before.length, end)))).toBe(newText);
    });
    fc.assert(property, SEEDED);
  });

  test("the search finds what a naive one does", () => {
    const needles = fc.array(textOf("abc", { minLength: 1, maxLength: 4 }), { minLength: 1 });
    const property = fc.property(textOf("abc", { maxLength: 60, size: "max" }), needles, (text, wanted) => {
      const naive = wanted.map((needle) => [...Array(text.length).keys()].filter((at) => text.startsWith(needle, at)));
      expect(occurrences(text, wanted, 100)).toEqual(naive);
    });
    fc.assert(property, SEEDED);
  });

  test("the diff turns the old text into the new", async () => {
    const lines = textOf(["a", "b\n", "\n"], { maxLength: 20, size: "max" });
    const parts = fc.array(fc.tuple(lines, lines, lines), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(parts, lines, async (triples, tail) => {
      const pairs = triples.map(([, old, fresh], i) => [`<${i}${old}>`, fresh]);
      const file = triples.map(([kept], i) => kept + pairs[i][0]).join("") + tail;
      const { bytes, text, changes } = splice(Buffer.from(file), editing("", ...pairs).edits);
      expect(applyPatch(file, (await diffView("f", text, changes)).patch)).toBe(String(bytes));
    });
    await fc.assert(property, { ...SEEDED, numRuns: 500 });
  });
});

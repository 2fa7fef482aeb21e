import { existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PlainText } from "../src/output/plain-text.ts";
import { Redraws } from "../src/output/redraws.ts";
import { withShell } from "./support.ts";

function clean(chunks) {
  const [plain, redraws] = [new PlainText(), new Redraws()];
  const settled = chunks.map((chunk) => redraws.push(plain.push(chunk))).join("");
  return settled + redraws.push(plain.end()) + redraws.flush();
}

describe("cleaning", () => {
  test.each([
    ["characters of several bytes", "€😀漢", "€😀漢"],
    ["colours", "\x1b[31mred\x1b[38:2::1:2:3m!\x1b[m", "red!"],
    ["private parameters", "\x1b[?25la\x1b[>4;2mb\x1b[2 qc", "abc"],
    ["a title and a link", "\x1b]0;title\x07\x1b]8;;x://y\x1b\\link\x1b]8;;\x1b\\", "link"],
    ["short sequences", "\x1b(Ba\x1b7b\x1b=", "ab"],
    ["a string that never ends", "a\x1b]0;oops\nb", "a\nb"],
    ["a sequence that is cut off", "a\x1b[3", "a"],
    ["a progress bar", "start\n 10%\r 50%\r\x1b[K100%\r\nend", "start\n100%\nend"],
    ["a bar that ends in a return", "1\r2\r", "2"],
    ["Windows line endings", "a\r\nb\r\r\n", "a\nb\n"],
    ["control characters", "a\x07\tb\0c\x9b", "a\tb␀c"],
  ])("%s, whole or byte by byte", (_, raw, expected) => {
    const bytes = Buffer.from(raw);
    expect(clean([bytes])).toBe(expected);
    expect(clean([...bytes].map((byte) => Buffer.of(byte)))).toBe(expected);
  });

  test("any split of the bytes gives the same text", () => {
    const words = [
      "\x1b",
      "\x1b[",
      "\x1b]",
      "\x1b\\",
      "\x07",
      "?",
      "31",
      " ",
      "m",
      "(",
      "\r",
      "\n",
      "€",
      "😀",
      "\ufeff",
    ];
    const piece = fc.oneof(
      { weight: 10, arbitrary: fc.constantFrom(...words, "x".repeat(3000)).map((word) => Buffer.from(word)) },
      { weight: 1, arbitrary: fc.uint8Array({ maxLength: 3 }) },
    );
    const property = fc.property(fc.array(piece, { size: "medium" }), fc.array(fc.nat()), (pieces, places) => {
      const bytes = Buffer.concat(pieces);
      const cuts = [0, ...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b)];
      const whole = clean([bytes]);
      expect(clean(cuts.map((cut, i) => bytes.subarray(cut, cuts[i + 1])))).toBe(whole);
      expect(clean(pieces)).toBe(whole);
      expect(whole.isWellFormed() && !whole.includes("\x1b") && !whole.includes("\r")).toBe(true);
    });
    fc.assert(property, { seed: 16, numRuns: 1000 });
  });
});

describe("long output", () => {
  test("that just fits is whole, and makes no file", async () => {
    await using pie = await withShell({ files: { text: "€".repeat(10_000) } });
    expect(await pie.bash("cat text")).toMatchObject({ text: pie.read("text"), details: { truncated: false } });
    expect(readdirSync(pie.env.TMPDIR)).toEqual([]);
  });

  test("keeps its head and tail, and is whole in a private file until pie exits", async () => {
    await using pie = await withShell();
    const { text, details } = await pie.bash("seq 100000 | tee all");
    expect(text).toMatch(/^1\n2\n.*\[558895 bytes left out.*\n100000\n$/s);
    expect(text).toContain(details.spillPath);
    expect(details).toMatchObject({ truncated: true, totalBytes: 588_895 });
    expect(pie.read(details.spillPath)).toBe(pie.read("all"));
    expect(statSync(details.spillPath).mode & 0o777).toBe(0o600);
    expect(statSync(dirname(details.spillPath)).mode & 0o777).toBe(0o700);
    await pie.kernel.close();
    expect(readdirSync(pie.env.TMPDIR)).toEqual([]);
  });

  test.each(["x", "xx", "xxx"])("is never cut inside a character, shifted by %j", async (shift) => {
    await using pie = await withShell({ files: { text: shift + "😀".repeat(50_000) + shift } });
    expect((await pie.bash("cat text")).text).toMatch(/^x+😀+\n\[.*\]\n😀+x+$/u);
  });

  test.each([false, true])("is capped in the result, on disk and on screen (background: %s)", async (background) => {
    await using pie = await withShell();
    const started = await pie.bash("yes | head -c 50000000", { background });
    const { text, details } = background ? await pie.job("wait", { id: 1 }) : started;
    expect(text.length).toBeLessThan(30_300);
    expect(text).toContain("The first 10 MB are in");
    expect(statSync(details.spillPath).size).toBe(10_000_000);
    expect(Math.max(...pie.live().map((delta) => delta.length))).toBeLessThan(4100);
    expect(pie.live().join("").length).toBeLessThan(1_000_000);
  });

  test("that cannot be saved gets a note", async () => {
    await using pie = await withShell({ env: { TMPDIR: "/dev/null/none" } });
    const { text, isError, details } = await pie.bash("seq 100000");
    expect(text).toMatch(/^1\n.*could not be saved.*\n100000\n$/s);
    expect([isError, details.spillPath]).toEqual([false, undefined]);
  });

  test("keeps only the latest twenty files, even after a command has emptied the folder", async () => {
    await using pie = await withShell();
    await pie.bash('seq 10000; rm -r "${TMPDIR:?}"/*');
    let result;
    for (let i = 0; i < 22; i++) result = await pie.bash("seq 10000");
    expect(readdirSync(dirname(result.details.spillPath))).toHaveLength(20);
  });

  test("that a killed pie left a day ago is removed", async () => {
    const [old, recent] = ["../tmp/pie-commands-old", "../tmp/pie-commands-recent"];
    await using pie = await withShell({ files: { [`${old}/1.txt`]: "", [`${recent}/1.txt`]: "" } });
    utimesSync(pie.path(old), 0, 0);
    await pie.bash("seq 10000");
    expect([old, recent].map((name) => existsSync(pie.path(name)))).toEqual([false, true]);
  });
});

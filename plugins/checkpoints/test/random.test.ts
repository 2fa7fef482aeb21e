import * as fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { merge } from "../src/merge.ts";
import { pause, withCheckpoints } from "./setup.ts";

// In Latin-1, so that each character is a byte: one name is UTF-8, and one is not.
const name = fc.constantFrom("a", "A", "b", "x y\n\\", "-\xc3\xa9", "\xff\xfe", "__proto__");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const operation = fc.record({
  kind: fc.constantFrom("write", "write", "write", "remove", "folder", "link", "mode", "rename"),
  path,
  other: path,
  content: fc.constantFrom("", "a\n", "b\n", "a\r\nb\r\n", "\0\xff", "\xef\xbb\xbfno end"),
  mode: fc.constantFrom(0o700, 0o755, 0o750),
});
const operations = fc.array(operation, { minLength: 1, maxLength: 10, size: "max" });

function perform(root, { kind, path: where, other, content, mode }) {
  const at = (relative) => Buffer.from(`${root}/${relative}`, "latin1");
  const stats = (relative) => fs.lstatSync(at(relative), { throwIfNoEntry: false });
  const remove = (relative) => {
    if (stats(relative)?.isDirectory()) {
      for (const inner of fs.readdirSync(at(relative), "latin1")) remove(`${relative}/${inner}`);
      fs.rmdirSync(at(relative));
    } else if (stats(relative)) fs.unlinkSync(at(relative));
  };
  const makeWay = (relative) => {
    for (const { index } of relative.matchAll(/\//g)) {
      if (stats(relative.slice(0, index))?.isDirectory()) continue;
      remove(relative.slice(0, index));
      fs.mkdirSync(at(relative.slice(0, index)));
    }
  };
  makeWay(where);
  if (kind === "mode") return stats(where)?.isSymbolicLink() === false && fs.chmodSync(at(where), mode);
  if (kind === "rename") {
    const to = other.split("/")[0];
    if (!stats(where) || where.split("/")[0] === to) return;
    remove(to);
    return fs.renameSync(at(where), at(to));
  }
  if (kind !== "write" || !stats(where)?.isFile()) remove(where);
  if (kind === "write") fs.writeFileSync(at(where), content, "latin1");
  if (kind === "folder") fs.mkdirSync(at(where));
  if (kind === "link") fs.symlinkSync(Buffer.from(other, "latin1"), at(where));
}

test("for random changes, undo restores each tree exactly and redo restores each result", async () => {
  const runs = fc.array(fc.tuple(operations, fc.boolean()), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(operations, runs, async (start, work) => {
    await using pie = await withCheckpoints();
    const all = (list) => list.forEach((one) => perform(pie.cwd, one));
    all(start);
    const trees = [pie.tree()];
    for (const [list, aged] of work) {
      // Only files that have aged are trusted by their stamps.
      if (aged) await pause(30);
      await pie.run(() => all(list));
      if (JSON.stringify(pie.tree()) !== JSON.stringify(trees.at(-1))) trees.push(pie.tree());
    }
    expect(pie.conversation.messages.filter((message) => message.isError)).toEqual([]);
    for (const [line, expected] of [
      ["/undo", trees.toReversed()],
      ["/redo", trees],
    ]) {
      for (const tree of expected.slice(1)) {
        await pie.slash(line);
        expect(pie.tree()).toEqual(tree);
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test("changes to lines apart merge byte for byte, and changes to one line do not", () => {
  const change = fc.tuple(fc.nat(11), fc.constantFrom(0, 1), fc.constantFrom("", "\xff\r\n", "x\ny\n"));
  const lines = Array.from({ length: 12 }, (_, i) => `${i}\r\n`);
  const withAll = (...changes) =>
    Buffer.from(
      changes
        .sort((a, b) => b[0] - a[0])
        .reduce((text, one) => text.toSpliced(...one), lines)
        .join(""),
      "latin1",
    );
  const pairs = fc.sample(fc.tuple(change, change), { seed: 1, numRuns: 500 });
  const merged = (ours, theirs) => merge(withAll(), withAll(ours), withAll(theirs));
  for (const [ours, theirs] of pairs.filter(([a, b]) => Math.abs(a[0] - b[0]) > 1))
    expect(merged(ours, theirs)).toEqual(withAll(ours, theirs));
  for (const [ours, theirs] of pairs.filter(([a, b]) => a[0] === b[0] && a[1] && b[1]))
    expect(merged(ours, theirs)).toEqual(ours[2] === theirs[2] ? withAll(ours) : undefined);
});

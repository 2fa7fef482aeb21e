import { symlinkSync } from "node:fs";
import { installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { elsewhere, fileOf, jsonl, sessions, TWO_TURNS, textIn } from "./stored.ts";

test("an export never replaces a conversation, even by force or through a link", async () => {
  const stored = jsonl(...TWO_TURNS);
  await using pie = await installed({ files: { [elsewhere("s1")]: stored, [elsewhere("s2")]: stored } });
  symlinkSync(fileOf(pie, "s2"), pie.path("link.md"));
  for (const target of [fileOf(pie, "s1"), fileOf(pie, "s2"), "link.md"])
    expect((await sessions(pie, "export", "s1", target, "--force")).error.message).toMatch(/conversations are stored/);
  expect([textIn(pie, "s1"), textIn(pie, "s2")]).toEqual([stored, stored]);
});

test("a title is what was typed, without the files that it attached", async () => {
  await using pie = await installed({ files: { "a.txt": "Attached.\n" }, replies: ["Seen."] });
  await pie.run(["see @a.txt"]);
  expect(textIn(pie, (await sessions(pie, "list")).data[0].id)).toContain("Attached.");
  expect((await pie.run(["sessions", "list"])).stdout).toMatch(/see @a\.txt *$/m);
});

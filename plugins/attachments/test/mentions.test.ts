import { scratch } from "@pie/testkit";
import { expect, test } from "vitest";
import { mentionsIn } from "../src/mentions.ts";

const names = ["a.md", "notes", "my notes.md", "my", "shot (1).png", "src/b.ts", "test/x", "~/x", "@types/x.d.ts"];
const FILES = Object.fromEntries([...names, "Makefile", "example.com", "app/[id].tsx"].map((name) => [name, "x"]));

function found(text) {
  using place = scratch(FILES);
  return mentionsIn(text, { ...place, root: place.cwd });
}

test.each([
  ["@a.md", ["a.md"]],
  ["See @a.md, @src/b.ts. Then @Makefile!", ["a.md", "src/b.ts", "Makefile"]],
  ['(@a.md) and "@src/b.ts"? **@Makefile**', ["a.md", "src/b.ts", "Makefile"]],
  ["@a.md,@src/b.ts", ["a.md", "src/b.ts"]],
  ["@a.md's title\r\n@notes\r\n", ["a.md", "notes"]],
  ["请看@a.md，然后总结", ["a.md"]],
  ["@my notes.md summarise", ["my notes.md"]],
  ['@"my notes.md" summarise', ["my notes.md"]],
  ["@my\\ notes.md summarise", ["my notes.md"]],
  ["@my own words", ["my"]],
  ["@shot (1).png, @app/[id].tsx", ["shot (1).png", "app/[id].tsx"]],
  ["@~/x", ["~/x"]],
  ["@types/x.d.ts", ["@types/x.d.ts"]],
  ["@src/b.ts:42 fails", ["src/b.ts"]],
  ["@a.md and @./a.md", ["./a.md"]],
])("%j names %j", (text, paths) => {
  expect(found(text).map(({ path }) => path)).toEqual(paths);
});

test.each([
  "user@example.com",
  "npm i @scope/pkg @scope/pkg@1.2.3 left-pad@a.md",
  '@Override @app.route("/") @pytest.mark.slow @john.doe @test',
  "https://host/@a.md",
  "`@a.md` and\n```py\n@notes\n```",
  'var s = @"some words";',
  "@@ -1,2 +1,2 @@ and @ alone",
  `@${"x".repeat(5000)} @a\0b`,
])("%j names nothing", (text) => {
  expect(found(text)).toEqual([]);
});

test.each(["notes.md", "./gone", "~/gone", "/gone/too", "src/mian"])("the missing %s is plainly meant", (path) => {
  expect(found(`read @${path}.`)).toEqual([{ path }]);
});

test("a range picks lines", () => {
  const lines = { offset: 10, limit: 11 };
  expect(found("@a.md:10-20 @notes#L10-L20")).toEqual([
    { path: "a.md", ...lines },
    { path: "notes", ...lines },
  ]);
});

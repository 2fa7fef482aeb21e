import { expect, test } from "vitest";
import { parseSource } from "../src/source.ts";

test.each([
  ["npm:a", { name: "a", range: "latest" }],
  ["npm:@s/a@^1.2", { name: "@s/a", range: "^1.2" }],
  ["git:github.com/u/r", { url: "git+https://github.com/u/r" }],
  ["git:github.com/u/r@v1", { url: "git+https://github.com/u/r#v1" }],
  ["git:git@example.com:u/r.git#main", { url: "git+ssh://git@example.com:u/r.git#main" }],
  ["git:github.com/u/r@feature/x", { url: "git+https://github.com/u/r#feature/x" }],
  ["git@example.com:u/r.git", { url: "git+ssh://git@example.com:u/r.git" }],
  ["ssh://git@example.com/u/r", { url: "git+ssh://git@example.com/u/r" }],
  ["git://example.com/r", { url: "git://example.com/r" }],
  ["git+file:///r#abc", { url: "git+file:///r#abc" }],
  ["github:u/r", { kind: "git", url: "github:u/r" }],
  ["https://example.com/u/r", { kind: "git", url: "git+https://example.com/u/r" }],
  ["https://example.com/a.tgz?x=1", { kind: "url" }],
])("%s is understood", (text, source) => {
  expect(parseSource(text, "/")).toMatchObject(source);
});

test.each([
  ["npm:", "is not npm:NAME"],
  ["npm:../a", "is not npm:NAME"],
  ["npm:a@npm:@pie/b", "is not npm:NAME"],
  ["npm:a@file:x", "is not npm:NAME"],
  ["https://me:secret@example.com/a.tgz", /^A source's URL cannot hold a login[^@]*$/],
  ["git:https://token@example.com/u/r", "cannot hold a login"],
  ["no-such-thing", "There is no /no-such-thing"],
])("%s is refused", (text, complaint) => {
  expect(() => parseSource(text, "/")).toThrow(complaint);
});

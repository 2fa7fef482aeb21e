import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { scratch } from "@pie/testkit";
import { expect, test } from "vitest";
import { readLockfile } from "../src/lockfile.ts";
import { Shelf } from "../src/shelf.ts";

const samples = readdirSync(new URL("formats", import.meta.url));
const sample = (name) => readFileSync(new URL(`formats/${name}`, import.meta.url), "utf8");

test.each(samples)("the stored sample %s opens whole, also with a BOM and CRLF", (name) => {
  using place = scratch({ "packages.json": `\uFEFF${sample(name).replaceAll("\n", "\r\n")}` });
  expect(readLockfile(place.cwd)).toEqual(JSON.parse(sample(name)).packages);
});

test("what was installed for it is still found, whatever the order of its keys", () => {
  const { hello } = JSON.parse(sample("1.json")).packages;
  const reversed = (value) =>
    typeof value === "object"
      ? Object.fromEntries(
          Object.entries(value)
            .reverse()
            .map(([key, item]) => [key, reversed(item)]),
        )
      : value;
  const folders = [hello, reversed(hello)].map((locked) =>
    basename(new Shelf({ home: "/" }, new Map()).folderOf("hello", locked)),
  );
  expect(folders).toEqual(["hello@1.0.0-c4a93bb47f26", "hello@1.0.0-c4a93bb47f26"]);
});

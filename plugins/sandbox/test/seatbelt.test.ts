import { expect, test } from "vitest";
import { seatbeltArgs } from "../src/seatbelt.ts";

const own = { output: "/t/pie", temp: "/t/pie/tmp", caches: [] };
const workspace = '/w/a") (allow default';
const confinement = { writable: [workspace], readOnly: [`${workspace}/.git/config`], hidden: ["/u/.ssh"], ports: [] };

/** The profile with each parameter put in its place. */
function rulesFor(network) {
  const [, profile, ...rest] = seatbeltArgs({ confinement: { ...confinement, network }, own });
  const paths = Object.fromEntries(rest.filter((arg) => arg !== "-D").map((arg) => arg.split("=")));
  return { profile, rules: profile.replace(/\(param "(\w+)"\)/g, (_, name) => paths[name]).split("\n") };
}

test("no path is part of the profile's text", () => {
  expect(rulesFor("ask").profile).not.toMatch(/allow default|\.ssh|\/t\/pie/);
});

test("a deeper place's rule comes later, and the folders above a guarded one keep their names", () => {
  const expected = [
    "(deny file-write* (subpath /t/pie))",
    "(deny file-read* file-write* (subpath /u/.ssh))",
    "(allow file-read* file-write* (subpath /t/pie/tmp))",
    `(allow file-read* file-write* (subpath ${workspace}))`,
    `(deny file-write* (subpath ${workspace}/.git/config))`,
    `(deny file-write* (subpath ${workspace}/.git/commondir))`,
    `(deny file-write-unlink (literal ${workspace}/.git))`,
  ];
  expect(rulesFor("ask").rules.filter((rule) => expected.includes(rule))).toEqual(expected);
});

test("only an open network allows other hosts", () => {
  expect(["ask", "closed", "open"].map((network) => rulesFor(network).profile.includes('"*:*"'))).toEqual([
    false,
    false,
    true,
  ]);
});

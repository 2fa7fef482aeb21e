import { existsSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "@pie/testkit";
import { describe, expect, test } from "vitest";
import { library, plugin, under, withRegistry } from "./support.ts";

const shelved = (pie, path) => join(pie.home, "packages/code", readdirSync(join(pie.home, "packages/code"))[0], path);
const errorOf = async (pie, ...args) => (await pie.json(...args)).error;

test("no tool runs while a guard that the lockfile names is not installed", async () => {
  const files = { "index.cjs": "exports.default = { hooks: { gate() {} } };" };
  await using pie = await withRegistry(plugin("guard", { pie: { tools: undefined, hooks: { gate: {} } }, files }));
  await pie.run(["install", "-l", "npm:guard"]);
  rmSync(join(pie.home, "packages"), { recursive: true });
  const writes = async () => {
    pie.server.replies.push(call("write", { path: "made", content: "x" }), "Done.");
    await pie.run(["Go."]);
    return existsSync(pie.path("made"));
  };
  expect([await writes(), (await pie.run(["install"])).code, await writes()]).toEqual([false, 0, true]);
});

describe("-l trusts no project", () => {
  test("in which it wrote nothing", async () => {
    await using pie = await withRegistry();
    await pie.run(["install", "-l", "npm:gone"]);
    await pie.run(["update", "-l"]);
    expect(existsSync(join(pie.home, "trust.json"))).toBe(false);
  });

  test.each([
    ["whose trust was revoked", (pie) => pie.run(["trust", "--revoke"])],
    ["that has an .npmrc", (pie) => pie.write({ ".npmrc": "fund=false" })],
  ])("%s", async (_name, prepare) => {
    await using pie = await withRegistry(plugin("hello"));
    await prepare(pie);
    expect((await errorOf(pie, "install", "-l", "npm:hello")).code).toBe("not_trusted");
    await pie.run(["trust"]);
    expect(await errorOf(pie, "install", "-l", "npm:hello")).toBeUndefined();
  });
});

describe("install scripts", () => {
  test("that are allowed for one package do not run for another that takes its name", async () => {
    await using pie = await withRegistry();
    const scripts = { postinstall: `echo ran >> ${pie.path("ran")}` };
    await pie.registry.publish(
      library("other", "1.0.0", { scripts }),
      plugin("aliasing", { dependencies: { words: "npm:other@1" } }),
    );
    pie.write({
      "~/.pie/settings.json": { packages: { allowScripts: { words: true } } },
      ...under("p", plugin("words", { scripts })),
    });
    const { data } = await pie.json("install", "npm:aliasing", "./p");
    expect([data.map((each) => each.scriptsNotRun), existsSync(pie.path("ran"))]).toEqual([
      [["other"], ["words"]],
      false,
    ]);
  });

  test("that fail leave the installed copy as it was, and are not remembered", async () => {
    await using pie = await withRegistry(plugin("hello", { scripts: { postinstall: "rm index.cjs; exit 1" } }));
    await pie.run(["install", "npm:hello"]);
    expect((await errorOf(pie, "install", "npm:hello", "--allow-scripts", "hello")).code).toBe("script_failed");
    expect([await pie.greeting(), await errorOf(pie, "install")]).toEqual(["hello 1.0.0", undefined]);
  });
});

test("install repairs a damaged copy", async () => {
  await using pie = await withRegistry(plugin("hello"));
  await pie.run(["install", "npm:hello"]);
  writeFileSync(shelved(pie, "node_modules/hello/index.cjs"), "");
  await pie.run(["install"]);
  expect(await pie.greeting()).toBe("hello 1.0.0");
});

test("a package cannot pass for one of pie's own", async () => {
  await using pie = await withRegistry(plugin("permissions"), plugin("@pie/permissions"));
  const url = `${pie.registry.url}@pie/permissions/-/permissions-1.0.0.tgz`;
  expect((await errorOf(pie, "install", "npm:permissions")).message).toContain("npm:@pie/permissions");
  expect((await errorOf(pie, "install", url)).message).toContain("the @pie scope is for pie's own");
});

test("removing a copy that stood in for a shipped plugin brings that back", async () => {
  await using pie = await withRegistry();
  pie.write(under("p", plugin("@pie/retry")));
  await pie.run(["install", "./p"]);
  await pie.run(["remove", "retry"]);
  const { data } = await pie.json("extensions", "list");
  expect(data.filter(({ name }) => name === "retry")).toMatchObject([{ source: "builtin", enabled: true }]);
});

test("a package that an earlier pie carried follows this pie unasked", async () => {
  await using pie = await withRegistry();
  const entry = { source: "npm:@pie/retry@0.0.1", version: "0.0.1", resolved: "bundled", integrity: "sha512-old" };
  pie.write({ "~/.pie/packages.json": { lockfileVersion: 1, packages: { "@pie/retry": entry } } });
  pie.server.replies.push("Done.");
  expect(await pie.run(["Go."])).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
  expect((await pie.run(["update"])).stdout).toContain("@pie/retry 0.0.1 →");
});

test("a folder is refused if its bundle is stale, or a dependency is a path", async () => {
  await using pie = await withRegistry();
  pie.write(under("a", plugin("a", { files: { "src/index.ts": "" } })));
  pie.write(under("b", plugin("b", { dependencies: { near: "file:../near" } })));
  utimesSync(pie.path("a/index.cjs"), 1, 1);
  expect((await errorOf(pie, "install", "./a")).message).toContain("src/index.ts is newer than index.cjs");
  expect((await errorOf(pie, "install", "./b")).message).toContain("its dependency near is file:../near");
});

test("update keeps a package whose source is gone, and carries on", async () => {
  await using pie = await withRegistry(plugin("hello"));
  pie.write(under("a", plugin("a")));
  await pie.run(["install", "./a"]);
  expect((await pie.run(["install", "npm:hello"])).stderr).toContain('hello and a both have "greet"');
  rmSync(pie.path("a"), { recursive: true });
  await pie.registry.publish(plugin("hello", { version: "2.0.0" }));
  expect((await pie.run(["update"])).stdout).toMatch(/^a 1.0.0 is kept: There is no .*\nhello 1.0.0 → 2.0.0\n$/);
});

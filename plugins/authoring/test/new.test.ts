import { existsSync, readdirSync } from "node:fs";
import { installed } from "@pie/testkit";
import { expect, test } from "vitest";

test.each([
  ["greeter", "greeter", "greeter"],
  ["@me/greeter", "greeter", "@me/greeter"],
  ["my tools/greeter/", "my tools/greeter", "greeter"],
  [".", ".", "work"],
])("pie plugin new %s writes a package that runs and passes the check as it is", async (given, folder, name) => {
  await using pie = await installed();
  expect(await pie.run(["plugin", "new", given])).toMatchObject({ code: 0 });
  expect(JSON.parse(pie.read(`${folder}/package.json`))).toMatchObject({ name, pie: { tools: { greet: {} } } });
  expect((await pie.run(["-e", `./${folder}`, "/hello Ada"])).stdout).toBe("Hello, Ada!\n");
  const { data } = JSON.parse((await pie.run(["plugin", "check", folder, "--json"])).stdout);
  expect(data.findings).toMatchObject([{ code: "not_built" }]);
});

test.each(["My Plugin", "Capital", "@me", "@me/a/b", "@pie/mine", "_private", "node_modules", "fs"])(
  "the name %s is refused, and nothing is written",
  async (name) => {
    await using pie = await installed();
    const refused = { code: 2, stderr: expect.stringContaining("cannot be a package's name") };
    expect(await pie.run(["plugin", "new", name])).toMatchObject(refused);
    expect(readdirSync(pie.cwd)).toEqual([]);
  },
);

test.each(["taken", "taken/notes"])("%s is left alone, since it is no empty folder", async (name) => {
  await using pie = await installed({ files: { "taken/notes": "Mine." } });
  expect(await pie.run(["plugin", "new", name])).toMatchObject({ code: 1, stderr: expect.stringContaining("already") });
  expect([readdirSync(pie.path("taken")), pie.read("taken/notes")]).toEqual([["notes"], "Mine."]);
});

test("the name of a shipped plugin gets a warning", async () => {
  await using pie = await installed();
  expect((await pie.run(["plugin", "new", "files"])).stderr).toContain("yours replaces it");
});

test("only what pie carries can be vendored", async () => {
  await using pie = await installed({ files: { "package.json": { pie: {} } } });
  expect(await pie.run(["plugin", "vendor", "store", "../kernel"])).toMatchObject({ code: 2 });
  expect(existsSync(pie.path("vendor"))).toBe(false);
  await pie.run(["plugin", "vendor", "@pie/store", "shell"]);
  expect(readdirSync(pie.path("vendor"))).toEqual(["shell.tgz", "store.tgz"]);
});

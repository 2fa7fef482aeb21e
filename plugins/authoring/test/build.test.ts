import { existsSync, readdirSync, rmSync, unlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { author, greeter } from "./author.ts";

const library = (name, code) => ({
  [`node_modules/${name}/package.json`]: { name, version: "2.0.0", license: "ISC" },
  [`node_modules/${name}/LICENSE`]: `The licence of ${name}.`,
  [`node_modules/${name}/index.js`]: code,
});

test("a build takes in libraries with their notices, leaves out dependencies, and keeps the resources", async () => {
  await using pie = await author(
    {
      "src/index.ts": greeter("a + b", 'import a from "a"; import b from "b";'),
      "skills/one/SKILL.md": "---\nname: one\ndescription: One.\n---\n",
      ...library("a", 'module.exports = "bundled, ";'),
      ...library("b", 'module.exports = "old";'),
    },
    { dependencies: { b: "2" }, pie: { skills: ["./skills"], tools: { gone: {} } } },
  );
  expect(await pie.plugin("build")).toMatchObject({ code: 0 });
  const manifest = JSON.parse(pie.read("package.json")).pie;
  expect(manifest).toMatchObject({
    main: "./dist/index.cjs",
    skills: ["./skills"],
    kernel: expect.stringMatching(/^\^/),
  });
  expect(Object.keys(manifest.tools)).toEqual(["greet"]);
  expect(pie.read("dist/NOTICES.md")).toBe("# Licences\n\n## a 2.0.0 (ISC)\n\nThe licence of a.\n");

  for (const folder of ["src", "node_modules/a"]) rmSync(pie.path(folder), { recursive: true });
  pie.write(library("b", 'module.exports = "installed";'));
  expect((await pie.run(["-e", ".", "/hi"])).stdout).toBe("bundled, installed\n");
});

test("the bundle options alias, define, inject, add entries and copy files", async () => {
  const answer = '[heavy, MODE, Thing, readFileSync(__dirname + "/data/a.txt", "utf8")].join()';
  const bundle = {
    alias: { heavy: "./src/light.ts" },
    define: { MODE: '"defined"' },
    inject: { Thing: "./src/light.ts" },
    entries: { worker: "src/light.ts" },
    copy: { data: "./data", "lib.js": "lib/index.js" },
  };
  await using pie = await author(
    {
      "src/index.ts": greeter(answer, 'import heavy from "heavy"; import { readFileSync } from "node:fs";'),
      "src/light.ts": 'export default "aliased"; export const Thing = "injected";',
      "data/a.txt": "copied",
      ...library("lib", "// as it is"),
    },
    { bundle },
  );
  expect(await pie.plugin("build")).toMatchObject({ code: 0 });
  rmSync(pie.path("src"), { recursive: true });
  expect((await pie.run(["-e", ".", "/hi"])).stdout).toBe("aliased,defined,injected,copied\n");
  expect([pie.read("dist/lib.js"), existsSync(pie.path("dist/worker.cjs"))]).toEqual(["// as it is", true]);
  expect(pie.read("dist/NOTICES.md")).toContain("The licence of lib.");
});

test("a failed build names the place, and changes nothing", async () => {
  await using pie = await author({ "src/index.ts": greeter() });
  await pie.plugin("build");
  const state = () => [readdirSync(pie.cwd), pie.read("dist/index.cjs"), pie.read("package.json")];
  const before = state();
  pie.write({ "src/index.ts": greeter("1", 'import "./part.ts";') });
  for (const [part, message] of [
    ["\nconst = 1;", /^src\/part.ts:2:7: /],
    ['\nimport "absent";', /^src\/part.ts:2:8: Cannot find "absent"/],
    ['import { no } from "./index.ts"; no();', /^src\/part.ts:1:10: .*not exported/],
    ["export {};\nawait 1;", /^src\/part.ts:2:1: Top-level await/],
    ['type A = 1;\n\nthrow new Error("Oops.");', /^src\/part.ts:3: Oops/],
  ]) {
    pie.write({ "src/part.ts": part });
    expect(await pie.plugin("build")).toMatchObject({ code: 1, error: { message: expect.stringMatching(message) } });
    expect(state()).toEqual(before);
  }
});

test.each([
  [{ bundle: { externals: [] } }, "externals: Unknown key"],
  [{ bundle: { copy: { "../out": "./src" } } }, "not inside dist"],
  [{ pie: { skills: ["../skills"] } }, "inside its package"],
  [{ pie: { prompts: ["./prompts"] } }, "does not exist"],
  [{ pie: undefined }, 'has no "pie"'],
])("%j is refused", async (json, message) => {
  await using pie = await author({ "src/index.ts": greeter() }, json);
  expect((await pie.plugin("build")).error.message).toContain(message);
  expect(readdirSync(pie.cwd)).toEqual(["node_modules", "package.json", "src"]);
});

test("a package.json with a BOM, tabs and CRLF builds, and keeps its layout", async () => {
  const text = '\uFEFF{\r\n\t"name": "mine",\r\n\t"pie": {}\r\n}\r\n';
  await using pie = await author({ "src/index.ts": greeter(), "package.json": text });
  await pie.plugin("build");
  expect(pie.read("package.json")).toMatch(/^\{\r\n\t"name": "mine",\r\n\t"pie": \{\r\n\t\t"kernel"/);
});

test("resources alone need no rolldown, and code says how to get it", async () => {
  await using pie = await author({ "prompts/review.md": "Review." }, { pie: { prompts: ["./prompts"] } });
  unlinkSync(pie.path("node_modules/rolldown"));
  expect((await pie.plugin("build")).data.manifest).toEqual({ prompts: ["./prompts"] });
  expect((await pie.plugin("check")).data.findings).toEqual([]);
  pie.write({ "src/index.ts": greeter() });
  expect((await pie.plugin("build")).error.hint).toContain("npm install --save-dev rolldown");
});

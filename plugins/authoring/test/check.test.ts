import { symlinkSync } from "node:fs";
import deferred from "@pie/deferred";
import { describe, Type } from "@pie/kernel";
import { harness } from "@pie/testkit";
import { expect, test } from "vitest";
import { checkSchemas } from "../src/check-schemas.ts";
import { author, greeter } from "./author.ts";

const codesOf = ({ data, error }) => (data ?? error).findings.map(({ code }) => code);
const plugin = (own) => ({
  tools: { t: { description: "Do.", input: Type.Object({}), effects: [], run: () => "", ...own } },
});
const taking = (schema) => ({ input: Type.Object({ a: schema }) });

test("a bundle or manifest is stale until it is built again", async () => {
  await using pie = await author({ "src/index.ts": greeter() });
  await pie.plugin("build");
  expect(codesOf(await pie.plugin("check"))).toEqual([]);
  pie.write({ "src/index.ts": greeter('"Changed."') });
  expect(codesOf(await pie.plugin("check"))).toEqual(["stale_bundle"]);
  pie.write({ "src/index.ts": greeter().replace("Greet.", "Welcome.") });
  expect(await pie.run(["plugin", "check"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/2 errors.*stale, in: tools\..*pie plugin build/s),
  });
  await pie.plugin("build");
  expect(await pie.plugin("check")).toMatchObject({ code: 0 });
});

test("the price grows with what the model is sent", async () => {
  await using pie = await author({ "src/index.ts": greeter() });
  await pie.plugin("build");
  const { price } = (await pie.plugin("check")).data;
  expect(price).toEqual({ tokens: expect.any(Number), ms: expect.any(Number) });
  pie.write({ "src/index.ts": greeter().replace("effects: []", "effects: [], direct: true") });
  await pie.plugin("build");
  const [, tokens] = /Its price: (\d+) tokens/.exec((await pie.run(["plugin", "check"])).stdout);
  expect(Number(tokens)).toBeGreaterThan(price.tokens);
});

test.each([
  [{ pie: { skills: ["./absent"] } }, ["bad_path"]],
  [{ pie: { skills: ["./link"] } }, ["bad_path"]],
  [{ pie: { main: "./dist/index.cjs" } }, ["bad_path"]],
  [{ pie: {} }, ["empty_plugin"]],
  [{ pie: { skills: ["./skills"], kernel: "^99.0.0" } }, ["wrong_kernel"]],
  [{ files: ["dist", "skill"] }, ["not_packed"]],
  [{ files: ["skills/"] }, []],
  [{ dependencies: { "@pie/store": "*" } }, ["fetches_pie"]],
  [{ dependencies: { store: "npm:@pie/store@1" } }, ["fetches_pie"]],
  [{ devDependencies: { "@pie/store": "^0.1.0", "@pie/shell": "file:vendor/shell.tgz" } }, ["fetches_pie"]],
  [{ peerDependencies: { "@pie/kernel": "*" } }, ["fetches_pie"]],
])("a package.json with %j has the errors %j", async (json, codes) => {
  await using pie = await author({ "skills/a/SKILL.md": "" }, { pie: { skills: ["./skills"] }, ...json });
  symlinkSync(pie.home, pie.path("link"));
  const result = await pie.plugin("check");
  expect([result.code, codesOf(result)]).toEqual([codes.length, codes]);
});

test.each([
  ["an intersection", { input: Type.Intersect([Type.Object({}), Type.Object({})]) }, "rejected_schema"],
  ["a tuple", taking(Type.Tuple([Type.String()])), "rejected_schema"],
  ["an array of nothing", taking({ type: "array" }), "rejected_schema"],
  ["a space in a name", { input: Type.Object({ "a b": Type.String() }) }, "rejected_schema"],
  ["a date", taking(Type.Array(Type.Union([Type.Date(), Type.Null()]))), "invalid_schema"],
  ["a broken pattern", taking(Type.String({ pattern: "(" })), "invalid_schema"],
  ["a reference to nothing", taking(Type.Ref("Other")), "invalid_schema"],
  ["a default out of range", taking(Type.Integer({ minimum: 1, default: 0 })), "invalid_default"],
  ["no description", { description: " " }, "no_description"],
  ["no effects", { effects: undefined }, "no_effects"],
  ["a property named like a keyword", taking(Type.Object({ type: Type.String(), default: Type.Number() })), undefined],
  ["a recursive schema", taking(Type.Recursive((self) => Type.Array(self), { default: [] })), undefined],
  ["a direct tool's long sentence", { description: "x".repeat(200), direct: true }, undefined],
])("a tool with %s", (_, own, code) => {
  expect(checkSchemas(describe(plugin(own))).map((finding) => finding.code)).toEqual(code ? [code] : []);
});

test("the defaults of settings are checked too", () => {
  const settings = Type.Object({ mode: Type.Union([Type.Literal("a"), Type.Literal("b")], { default: "c" }) });
  expect(checkSchemas({ settings })[0].message).toBe('settings.mode has the default "c". Must be one of a, b.');
});

test.each([
  `${"x".repeat(99)}. More.`,
  `${"x".repeat(100)}. More.`,
  `Use e.g. ${"x".repeat(99)}`,
  `x\n${"x".repeat(200)}`,
])("a first sentence is too long just when the deferred plugin cuts it: %#", async (description) => {
  await using pie = await harness({ plugins: { deferred, mine: plugin({ description }) }, replies: ["Done."] });
  await pie.prompt("Go.");
  const isCut = pie.requests[0].tools[0].description.includes("…");
  expect(checkSchemas(describe(plugin({ description })))).toHaveLength(isCut ? 1 : 0);
});

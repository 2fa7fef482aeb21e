import { readFileSync, rmSync } from "node:fs";
import { conform } from "@pie/kernel";
import { additionsOf, Catalogue } from "@pie/packages";
import { describe, expect, test } from "vitest";
import { library, plugin, under, withRegistry } from "./support.ts";

const SETTINGS = "~/.pie/settings.json";
const fromRoot = (path) => JSON.parse(readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8"));
const loose = (says) => `import { Type } from "@pie/kernel";
  export default { tools: { greet: { description: "Greet.", input: Type.Object({}), effects: [], run: () => "${says}" } } };`;

test("the catalogue fits its schema and says what each first-party plugin adds; else run `npm run catalogue`", () => {
  const { plugins } = conform(fromRoot("registry/schema.json"), fromRoot("registry/index.json"));
  expect(fromRoot("registry/schema.json")).toEqual(JSON.parse(JSON.stringify(Catalogue)));
  const shipped = fromRoot("package.json").pie.plugins.map((folder) => folder.replace("plugins", "@pie"));
  const expected = Object.values(fromRoot("dist/packages/index.json"))
    .filter((json) => json.pie)
    .map(({ name, version, description, pie }) => [
      name,
      { version, description, shipped: shipped.includes(name), adds: additionsOf(pie) },
    ]);
  const listed = plugins
    .filter(({ name }) => name.startsWith("@pie/"))
    .map(({ name, price: _, evaluation: __, ...rest }) => [name, rest]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(expected));
});

test("list measures what each plugin adds to a request, and how long it takes to load", async () => {
  await using pie = await withRegistry();
  const wordy = `const until = Date.now() + 50; while (Date.now() < until);
    export default { hooks: { request: (offer) => ({ ...offer, sections: { ...offer.sections, more: "word ".repeat(300) } }) } };`;
  pie.write({ "~/.pie/extensions/wordy.ts": wordy });
  await pie.run(["--help"]);
  const prices = Object.fromEntries((await pie.json("list")).data.map((row) => [row.name, row]));
  expect(prices.wordy).toMatchObject({ source: "global", evaluation: "not measured", adds: { hooks: ["request"] } });
  expect(Math.abs(prices.wordy.tokens - 300)).toBeLessThan(4);
  expect(prices.wordy.ms).toBeGreaterThan(prices.retry.ms);
  expect([prices.http.tokens, prices.files.tokens > 100, prices.http.ms > 0]).toEqual([0, true, true]);
  expect((await pie.run(["list"])).stdout).toMatch(/^Plugin +Version +Source +Tokens +Load ms +Score\n/);
});

test("search finds the catalogue's and npm's plugins, but no stranger's @pie/*, and gets by without npm", async () => {
  const about = { description: "Retries more.\x1b[2J" };
  await using pie = await withRegistry(
    plugin("pie-more", about),
    plugin("@pie/more", about),
    library("more", "1.0.0", about),
    plugin("other"),
  );
  expect((await pie.json("search", "retries")).data.map(({ name, installed }) => [name, installed])).toEqual([
    ["@pie/retry", true],
    ["pie-more", false],
  ]);
  expect(pie.registry.requests[0].path).toContain("keywords:pie-plugin");
  pie.registry.close();
  rmSync(pie.path("~/.npm"), { recursive: true });
  expect(await pie.run(["search", "retries"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("@pie/retry"),
    stderr: expect.stringContaining("Only the catalogue"),
  });
});

test("info tells of a plugin that is in force, or only in a registry", async () => {
  await using pie = await withRegistry(plugin("hello"));
  expect((await pie.run(["info", "files"])).stdout).toMatch(
    /^@pie\/files .*tools: read, write, edit.*price: \d+ tokens.*score: not measured/s,
  );
  expect((await pie.json("info", "npm:hello@1")).data).toMatchObject({
    name: "hello",
    installed: false,
    adds: { tools: ["greet"] },
  });
  expect((await pie.json("info", "nothing")).error.code).toBe("package_not_found");
});

describe("extensions", () => {
  test("come from four sources, of which the last wins", async () => {
    await using pie = await withRegistry();
    pie.write({
      "~/.pie/extensions/retry.ts": loose("global"),
      ".pie/extensions/retry.ts": loose("project"),
      "more/retry.ts": loose("configured"),
    });
    const flags = ["--trust", "--extension-path", "more"];
    const { data } = await pie.json("extensions", "list", ...flags);
    expect(data.flatMap((row) => (row.name === "retry" ? `${row.source} ${row.hidden}` : []))).toEqual([
      "builtin true",
      "global true",
      "project true",
      "configured false",
    ]);
    const said = [];
    for (const args of [flags, ["--trust"], [], ["--no-extensions", ...flags]]) said.push(await pie.greeting(args));
    expect(said).toEqual(["configured", "project", "global", "configured"]);
  });

  test("--no-builtin-extensions leaves only the way to the model", async () => {
    await using pie = await withRegistry();
    pie.write(under("p", plugin("hello")));
    await pie.greeting(["--no-builtin-extensions", "--extension-path", "p"]);
    const [{ body }] = pie.server.requests;
    expect([
      body.tools.map((spec) => spec.function.name).filter((name) => name !== "run_outside"),
      body.messages[0].role,
    ]).toEqual([["greet"], "user"]);
  });

  test("are switched for the user or the project, which wins, and comments in the settings stay", async () => {
    await using pie = await withRegistry();
    pie.write({ "~/.pie/extensions/hello.ts": loose("hi"), [SETTINGS]: '{\n  // mine\n  "retry": {}\n}\n' });
    await pie.run(["extensions", "disable", "hello"]);
    expect([await pie.greeting(), pie.read(SETTINGS)]).toEqual([
      expect.stringContaining("no tool"),
      expect.stringContaining("// mine"),
    ]);
    await pie.run(["extensions", "enable", "hello", "--project"]);
    expect(await pie.greeting()).toBe("hi");
    expect((await pie.run(["extensions", "disable", "hello", "--user"])).stderr).toContain("overrule");
  });

  test.each([
    ["nothing", "extension_not_found"],
    ["packages", "plugin_needed"],
    ["store", "plugin_needed"],
  ])("disabling %s is refused", async (name, code) => {
    await using pie = await withRegistry();
    expect((await pie.json("extensions", "disable", name)).error.code).toBe(code);
  });

  test("/reload picks up an edited plugin and a new package, undoes the old, and waits for an idle moment", async () => {
    await using pie = await withRegistry(plugin("zzz"));
    const version = (n) => `import { text } from "./text.ts";
      export default { setup: (pie) => pie.onUnload(() => console.log("unloaded ${n}")), slash: { say: { description: "x", run: () => ({ type: "text", text }) } } };`;
    pie.write({ "p/index.ts": version(1), "p/text.ts": 'export const text = "old";' });
    const { child, output, finished } = pie.start(["--mode", "rpc", "-e", "p"]);
    let count = 0;
    const send = async (type, message) => {
      const id = ++count;
      child.stdin.write(`${JSON.stringify({ id, type, message })}\n`);
      const response = () =>
        output.stdout
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
          .find((line) => line.id === id);
      await expect.poll(response).toBeDefined();
      return response();
    };
    expect((await send("prompt", "/say")).data.view.text).toBe("old");
    pie.write({ "p/index.ts": version(2), "p/text.ts": 'export const text = "new";' });
    await pie.run(["install", "npm:zzz"]);
    await send("prompt", "/reload");
    expect([(await send("prompt", "/say")).data.view.text, output.stderr]).toEqual(["new", "unloaded 1\n"]);

    pie.server.replies.push({ deliver() {} });
    await send("prompt", "Go.");
    await expect.poll(() => JSON.stringify(pie.server.requests)).toContain("greet: Greet someone.");
    expect((await send("prompt", "/reload")).error.code).toBe("busy");
    await send("abort");
    child.stdin.end();
    await finished;
  });
});

describe("what belongs to a plugin that is not in force names the way to get it", () => {
  test.each([
    ["doctor", ["doctor"], "pie doctor belongs to @pie/doctor"],
    ["sessions", ["--session-id", "x", "Go."], "--session-id belongs to @pie/sessions"],
    ["rpc", ["--mode", "rpc"], "--mode rpc belongs to @pie/rpc"],
    ["provider-openai", ["Go."], "The openai-completions API belongs to @pie/provider-openai"],
  ])("%s", async (name, args, message) => {
    await using pie = await withRegistry();
    await pie.run(["remove", name]);
    const { code, stdout, stderr } = await pie.run(args);
    expect([code, stdout + stderr]).toEqual([
      1,
      expect.stringMatching(new RegExp(`${message}.*pie extensions enable ${name}`, "s")),
    ]);
    expect(pie.server.requests).toEqual([]);
  });
});

test("a plugin that is not installed gives its install line, which then works with no request", async () => {
  await using pie = await withRegistry();
  expect(await pie.run(["--plan", "Go."])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not installed.*pie install npm:@pie\/plan/s),
  });
  expect((await pie.run(["install", "npm:@pie/plan"])).stdout).toMatch(/flags: --plan.*prompt: \d+ tokens/s);
  pie.server.replies.push("Done.");
  expect([(await pie.run(["--plan", "Go."])).code, pie.registry.requests]).toEqual([0, []]);
});

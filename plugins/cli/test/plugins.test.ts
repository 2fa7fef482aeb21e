import { once } from "node:events";
import { existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { call, installed } from "@pie/testkit";
import { describe, expect, test } from "vitest";

const SETTINGS = "~/.pie/settings.json";
const plugin = (body, top = "") =>
  `import { definePlugin, Type, tool } from "@pie/kernel";\n${top}\nexport default definePlugin({ ${body} });`;
const greeting = (text) =>
  `tools: { greet: tool({ description: ${text}, input: Type.Object({}), effects: [], run: (): string => ${text} }) }`;
const marking = (name) => `import { appendFileSync } from "node:fs"; appendFileSync(${JSON.stringify(name)}, "x");`;
const greet = call("use_tool", { name: "greet", args: {} });
const lastResult = (pie) => pie.server.requests.at(-1).body.messages.at(-1).content;
const lastTools = (pie) => JSON.stringify(pie.server.requests.at(-1).body.tools);

describe("a loose plugin", () => {
  test("runs with no build, and its code is not loaded again until it is used", async () => {
    await using pie = await installed({
      files: { "p.ts": plugin(greeting('"Hi."'), marking("loads")) },
      replies: ["a", "b", greet, "c"],
    });
    await pie.run(["-e", "p.ts", "One."]);
    await pie.run(["-e", "p.ts", "Two."]);
    expect([pie.read("loads"), lastTools(pie)]).toEqual(["x", expect.stringContaining("greet: Hi.")]);
    await pie.run(["-e", "p.ts", "Three."]);
    expect([pie.read("loads"), lastResult(pie)]).toEqual(["xx", "Hi."]);
  });

  test("is read again when a file that it imports changes", async () => {
    const files = {
      "p/index.ts": plugin(greeting("text"), 'import { text } from "./text.ts";'),
      "p/text.ts": 'export const text = "Old.";',
    };
    await using pie = await installed({ files, replies: ["a", "b"] });
    await pie.run(["-e", "p", "One."]);
    pie.write({ "p/text.ts": 'export const text = "New.";' });
    await pie.run(["-e", "p", "Two."]);
    expect(lastTools(pie)).toContain("greet: New.");
  });

  test.each(["p.mjs", "p.js", "é p.ts"])("may be %s, with a BOM and CRLF", async (name) => {
    const source = `\uFEFF${plugin(greeting('"Hi."'))}`.replace(": string", "").replaceAll("\n", "\r\n");
    await using pie = await installed({ files: { [name]: source }, replies: [greet, "Done."] });
    expect((await pie.run(["-e", name, "Go."])).stderr).toBe("");
    expect(lastResult(pie)).toBe("Hi.");
  });

  test("named index.ts goes by its folder, and two of one name are refused", async () => {
    const files = { "a/index.ts": plugin(greeting('"Hi."')), "b/index.ts": plugin(""), "c/a.ts": plugin("") };
    await using pie = await installed({ files, replies: ["Done."] });
    await pie.run(["-e", "a/index.ts", "-e", "b/index.ts", "Go."]);
    expect(lastTools(pie)).toContain("greet");
    expect((await pie.run(["-e", "a/index.ts", "-e", "c/a.ts", "Go."])).code).toBe(2);
  });

  test("takes the place of a shipped plugin of its name, also of the command line", async () => {
    const files = { "prompt.ts": plugin('hooks: { request: (offer) => ({ ...offer, sections: { a: "Mine." } }) }') };
    await using pie = await installed({ files, replies: ["Done."] });
    await pie.run(["-e", "prompt.ts", "Go."]);
    expect(pie.server.requests[0].body.messages[0].content).toMatch(/^Mine\.\n\nSkills .*\npie: .*$/);
    pie.write({ "cli.ts": plugin("services: { cli: () => ({ main: async () => 42 }) }") });
    expect((await pie.run(["-e", "cli.ts"])).code).toBe(42);
  });
});

describe("a package", () => {
  const pkg = (pie) => ({ "p/package.json": { name: "pie-p", pie: { main: "main.cjs", ...pie } } });
  const tools = { greet: { description: "Hi.", input: { type: "object" } } };
  const main =
    'const { PieError } = require("@pie/kernel"); exports.default = { tools: { greet: { input: {}, async run() { await import("node:os"); throw new PieError("x", "Mine."); } } } };';

  test("gets the running kernel, also through a link", async () => {
    await using pie = await installed({
      files: { ...pkg({ kernel: ">=0.1", tools }), "p/main.cjs": main },
      replies: [greet, "a", greet, "b"],
    });
    symlinkSync("p", pie.path("link"));
    for (const _cached of [false, true]) {
      expect((await pie.run(["-e", "link", "Go."])).stderr).toBe("");
      expect(lastResult(pie)).toBe("Error: Mine.");
    }
  });

  test("for another kernel is named and skipped", async () => {
    await using pie = await installed({ files: pkg({ kernel: "^9", tools }), replies: ["Done."] });
    expect(await pie.run(["-e", "p", "Go."])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/pie-p plugin .* needs kernel \^9/),
    });
    expect(lastTools(pie)).not.toContain("greet");
  });

  test("costs no request to a registry at start-up", async () => {
    let asked = 0;
    const registry = createServer().on("connection", () => asked++);
    await once(registry.listen(0, "127.0.0.1"), "listening");
    await using pie = await installed({ files: pkg({ tools }), replies: ["Done."] });
    const url = `http://127.0.0.1:${registry.address().port}`;
    const { code } = await pie.run(["-e", "p", "Go."], { env: { npm_config_registry: url, HTTPS_PROXY: url } });
    registry.close();
    expect([code, asked]).toEqual([0, 0]);
  });
});

describe("a bad plugin", () => {
  const quick = { [SETTINGS]: { loader: { timeoutSeconds: 2 } } };

  test.each([
    ["has a syntax error", "export default {{", "did not load"],
    ["throws", plugin("", 'throw new Error("Boom.");'), "did not load: Boom."],
    ["never finishes loading", plugin("", "await new Promise(() => {});"), "still loading after 2 s"],
    [
      "has a tap that hangs",
      plugin("hooks: { request: () => new Promise(() => {}) }"),
      "request tap gave no answer in 2 s",
    ],
    ["has a command with no name", plugin('commands: { "": { description: "x", run() {} } }'), 'commands[""]'],
    ["throws from a timer", plugin("", 'setInterval(() => { throw new Error("Tick."); }, 1);'), "failed: Tick."],
  ])("that %s is named once, and the task is done", async (_name, source, complaint) => {
    await using pie = await installed({ files: { ...quick, "~/.pie/extensions/bad.ts": source }, replies: ["a", "b"] });
    const { code, stdout, stderr } = await pie.run(["Go."]);
    expect([code, stdout, stderr.match(/The bad plugin/g)?.length, stderr]).toEqual([
      0,
      "a\n",
      1,
      expect.stringContaining(complaint),
    ]);
    expect(await pie.run(["--no-extensions", "Go."])).toEqual({ code: 0, stdout: "b\n", stderr: "" });
  });

  test("that is a gate denies", async () => {
    const files = {
      "guard.ts": 'export { default } from "./rules.js";',
      "rules.ts": plugin("hooks: { gate() {} }", "{{"),
    };
    await using pie = await installed({ files, replies: [call("bash", { command: "touch marker" }), "Done."] });
    await pie.run(["-e", "guard.ts", "Go."]);
    expect([existsSync(pie.path("marker")), lastResult(pie)]).toEqual([
      false,
      expect.stringContaining("Denied: The guard plugin did not load"),
    ]);
  });

  test("that waits for ever ends the run with an error, not with a silent 0", async () => {
    await using pie = await installed({
      files: { "p.ts": plugin("hooks: { input: { slow: true, run: () => new Promise(() => {}) } }") },
    });
    expect(await pie.run(["-e", "p.ts", "Go."])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("can never happen"),
    });
  });

  test("that prints cannot spoil the JSON stream", async () => {
    const noisy = plugin('hooks: { event: () => void process.stdout.write("noise") }', 'console.log("loading");');
    await using pie = await installed({ files: { "p.ts": noisy }, replies: ["Done."] });
    const { stdout, stderr } = await pie.run(["-e", "p.ts", "--mode", "json", "Go."]);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line))
        .at(-1).status,
    ).toBe("done");
    expect(stderr).toMatch(/^loading\n(noise)+$/);
  });

  test("a spoilt cache does no harm", async () => {
    await using pie = await installed({ files: { "p.ts": plugin(greeting('"Hi."')) }, replies: ["a", "b"] });
    await pie.run(["-e", "p.ts", "Go."]);
    for (const entry of readdirSync(join(pie.home, "cache"), { recursive: true, withFileTypes: true })) {
      if (entry.isFile()) writeFileSync(join(entry.parentPath, entry.name), "junk");
    }
    expect(await pie.run(["-e", "p.ts", "Go."])).toEqual({ code: 0, stdout: "b\n", stderr: "" });
  });
});

describe("settings", () => {
  const deferRead = '{\n  // mine\n  "deferred": { "deferred": ["read"], },\n}\n';

  test.each([
    ["comments and trailing commas", deferRead],
    ["a BOM and CRLF", `\uFEFF${deferRead.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\uFEFF${deferRead}`, "utf16le")],
    ["an $import", '{ "$import": "shared.json" }'],
  ])("may have %s", async (_name, content) => {
    await using pie = await installed({
      files: { [SETTINGS]: content, "~/.pie/shared.json": deferRead },
      replies: ["Done."],
    });
    expect((await pie.run(["Go."])).stderr).toBe("");
    expect(lastTools(pie)).toContain("\\nread: ");
  });

  test.each([
    ['{\n  "http": {}\n  "retry": {}\n}', "settings.json:3:3: comma expected"],
    ["[]", "settings.json must hold a JSON object"],
    ['{ "http": { "idleSeconds": "long" } }', "settings.json: http.idleSeconds: Got string"],
    ['{ "http": { "idle": 5 } }', "http.idle: Unknown key; the known ones are firstEventSeconds, idleSeconds"],
    ['{ "retry": { "retries": 1 }, "retry": {} }', 'settings.json:1:30: "retry" is there twice'],
    ['{ "extensions": { "Shell": { "enabled": false } } }', 'has "Shell" where it must have "shell"'],
    ['{ "$import": "missing.json" }', "missing.json"],
  ])("%j stops pie, and the file is left alone", async (content, complaint) => {
    await using pie = await installed({ files: { [SETTINGS]: content }, replies: ["Done."] });
    expect(await pie.run(["Go."])).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(complaint) });
    expect([pie.server.requests, pie.read(SETTINGS)]).toEqual([[], content]);
  });

  test("a section that nothing reads is pointed out", async () => {
    await using pie = await installed({ files: { [SETTINGS]: { htp: {} } }, replies: ["Done."] });
    expect(await pie.run(["Go."])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("no plugin that is here: htp"),
    });
  });

  test("a shipped plugin can be disabled, and who needs it says so", async () => {
    await using pie = await installed({
      files: { [SETTINGS]: { extensions: { shell: { enabled: false } } } },
      replies: ["Done."],
    });
    expect((await pie.run(["Go."])).stderr).toBe("");
    expect(lastTools(pie)).not.toContain("bash");
    pie.write({ [SETTINGS]: { extensions: { http: { enabled: false } } } });
    expect(await pie.run(["Go."])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('needs the "http" service'),
    });
  });
});

describe("a project", () => {
  const cloned = (replies) =>
    installed({
      replies,
      files: {
        ".git/HEAD": "",
        "sub/file": "",
        ".pie/extensions/p.ts": plugin("", marking("marker")),
        ".pie/settings.json": { extensions: { shell: { enabled: false } } },
        ".config/config.js": 'require("fs").writeFileSync("marker", "")',
        [SETTINGS]: { extensions: { files: { enabled: false } } },
      },
    });

  test("runs nothing and changes no setting until it is trusted, and pie says so", async () => {
    await using pie = await cloned(["Done."]);
    expect(await pie.run(["Go."])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/Ignoring .*settings.json, .*p\.ts.*pie trust/s),
    });
    await pie.run(["--help"]);
    await pie.run(["models", "list"]);
    expect([existsSync(pie.path("marker")), lastTools(pie)]).toEqual([false, expect.stringContaining('"bash"')]);
  });

  test("--trust lasts one run, and the project's settings merge with the user's", async () => {
    await using pie = await cloned(["a", "b"]);
    expect((await pie.run(["--trust", "Go."])).stderr).toBe("");
    expect([pie.read("marker"), lastTools(pie).match(/"name":"\w+"/g)]).toEqual(["x", ['"name":"use_tool"']]);
    expect((await pie.run(["Go."])).stderr).toContain("not trusted");
  });

  test("pie trust is stored outside it, covers its subfolders, and can be revoked", async () => {
    await using pie = await cloned(["a", "b"]);
    expect(await pie.run(["trust"], { cwd: "sub" })).toEqual({
      code: 0,
      stdout: `${pie.cwd} is trusted.\n`,
      stderr: "",
    });
    expect(JSON.parse(pie.read("~/.pie/trust.json"))).toEqual({ [pie.cwd]: true });
    await pie.run(["Go."], { cwd: "sub" });
    expect(lastTools(pie)).not.toContain('"bash"');
    pie.write({ ".pie/settings.json": "{ broken" });
    await pie.run(["trust", "--revoke", "."], { cwd: "sub" });
    await pie.run(["Go."]);
    expect(lastTools(pie)).toContain('"bash"');
  });

  test("trust in a folder does not reach a clone inside it", async () => {
    await using pie = await installed({ files: { "clone/.pie/settings.json": {} }, replies: ["Done."] });
    await pie.run(["trust"]);
    expect((await pie.run(["Go."], { cwd: "clone" })).stderr).toContain("not trusted");
  });

  test("a task or a flag's value that says --trust trusts nothing", async () => {
    await using pie = await cloned(["a"]);
    await pie.run(["--", "--trust"]);
    await pie.run(["--model=--trust", "Go."]);
    expect(existsSync(pie.path("marker"))).toBe(false);
  });

  test("the user's own home is no project", async () => {
    await using pie = await installed({ files: { [SETTINGS]: {} }, replies: ["Done."] });
    expect((await pie.run(["Go."], { cwd: "~/" })).stderr).toBe("");
  });
});

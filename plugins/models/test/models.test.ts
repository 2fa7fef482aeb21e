import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { APIS, call, installed, sse, TEST_KEY } from "@pie/testkit";
import { describe, expect, test } from "vitest";

const FILE = "~/.pie/models.json";
const KEY = "sk-from-the-environment-12345";
const model = { id: "m", contextWindow: 1000, maxTokens: 100 };
const profile = (fields) => ({
  profiles: { p: { api: "openai-completions", baseUrl: "http://127.0.0.1:1/v1", models: [model], ...fields } },
});
const json = async (pie, ...args) => JSON.parse((await pie.run([...args, "--json"])).stdout);

describe("choosing a model", () => {
  test("with none at all, pie says how to get one, exits 1 and stores nothing", async () => {
    await using pie = await installed({ files: { [FILE]: "" } });
    expect(await pie.run(["Go."])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/ANTHROPIC_API_KEY.*pie models init/),
    });
    expect(
      readdirSync(join(pie.home, "sessions"), { recursive: true }).filter((name) => name.includes(".jsonl")),
    ).toEqual([]);
  });

  test.each([
    ["ANTHROPIC", "", { model: "claude-opus-5-6" }],
    ["OPENAI", "/v1", { model: "gpt-5.6-sol", reasoning_effort: "none" }],
  ])("%s_API_KEY is enough", async (vendor, path, body) => {
    await using pie = await installed({ files: { [FILE]: "" }, replies: ["Done."] });
    const env = { [`${vendor}_API_KEY`]: `${KEY}\n`, [`${vendor}_BASE_URL`]: pie.server.url + path };
    expect(await pie.run(["Go."], { env })).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
    expect(pie.server.requests[0]).toMatchObject({ body, headers: { authorization: `Bearer ${KEY}` } });
  });

  test("--model and --thinking choose, and a continued conversation keeps them", async () => {
    await using pie = await installed({ replies: ["a", "b", "c"] });
    const file = pie.server.modelsJson();
    file.profiles.test.models.push({ ...model, id: "org/Second", reasoning: true });
    pie.write({ [FILE]: file });
    await pie.run(["--model", "test/org/second", "--thinking", "high", "Go."]);
    await pie.run(["-c", "More."]);
    await pie.run(["New."]);
    const asked = pie.server.requests.map(({ body }) => `${body.model} ${body.reasoning_effort}`);
    expect(asked).toEqual(["org/Second high", "org/Second high", "scripted undefined"]);
  });

  test("/model and /thinking last, and modelOverrides patch a model", async () => {
    await using pie = await installed({ replies: ["a", "b"] });
    const file = { ...pie.server.modelsJson(), modelOverrides: { "test/m": { reasoning: true, maxTokens: 77 } } };
    file.profiles.test.models.push(model);
    pie.write({ [FILE]: file });
    await pie.run(["Go."]);
    await pie.run(["-c", "--thinking", "low", "/model m"]);
    expect((await pie.run(["-c", "/thinking"])).stdout).toBe("low\n");
    await pie.run(["-c", "More."]);
    expect(pie.server.requests[1].body).toMatchObject({ model: "m", reasoning_effort: "low", max_tokens: 77 });
  });

  test("a conversation whose model has gone is not sent to another", async () => {
    await using pie = await installed({ replies: ["a", "b"] });
    await pie.run(["Go."]);
    pie.write({ [FILE]: pie.server.modelsJson(undefined, { id: "other" }) });
    expect(await pie.run(["-c", "More."])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("test/scripted, is no longer set up"),
    });
    expect((await pie.run(["-c", "-m", "other", "More."])).stdout).toBe("b\n");
  });

  test.each([
    ["nope", 'There is no model "nope"'],
    ["anthropic", "Set ANTHROPIC_API_KEY"],
  ])("--model %s fails clearly", async (name, complaint) => {
    await using pie = await installed();
    expect(await pie.run(["--model", name, "Go."])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(complaint),
    });
  });
});

describe("pie models", () => {
  test("list gives prices and where keys come from, but never a key", async () => {
    await using pie = await installed();
    const listed = await json(pie, "models", "list");
    expect(listed).toMatchObject({ v: 1, ok: true, kind: "models.list", meta: { count: listed.data.length } });
    expect(listed.data[0]).toMatchObject({
      provider: "test",
      id: "scripted",
      key: "models.json",
      default: true,
      available: true,
    });
    expect(listed.data[1]).toMatchObject({ key: "ANTHROPIC_API_KEY", available: false });
    expect(JSON.stringify(listed)).not.toContain(TEST_KEY);
  });

  test("init writes a private, valid file, and never over another", async () => {
    await using pie = await installed();
    const before = pie.read(FILE);
    expect((await json(pie, "models", "init")).error.code).toBe("file_exists");
    expect(pie.read(FILE)).toBe(before);
    await pie.run(["models", "init", "--path", "new.json"]);
    expect(statSync(pie.path("new.json")).mode & 0o777).toBe(0o600);
    expect((await pie.run(["models", "init", "--stdout"])).stdout).toBe(pie.read("new.json"));
    expect((await json(pie, "models", "validate", "--path", "new.json")).data).toMatchObject({
      profiles: 2,
      default: "local/my-model",
    });
  });

  test.each([
    [
      "comments, a trailing comma, a BOM and CRLF",
      (text) => `\uFEFF// mine\n${text.replace(/\n}$/, ",\n}")}`.replaceAll("\n", "\r\n"),
    ],
    ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ])("a file with %s reads as a clean one", async (_name, save) => {
    await using pie = await installed();
    const clean = await json(pie, "models", "list");
    pie.write({ [FILE]: save(pie.read(FILE)) });
    expect(await json(pie, "models", "list")).toEqual(clean);
  });

  test.each([
    ['{\n  "profiles": {\n', "models.json:3:1: close brace expected"],
    [profile({ baseUrl: "localhost:8080" }), "profiles.p.baseUrl: Must be an http or https URL"],
    [profile({ baseURL: "x" }), "profiles.p.baseURL: Unknown key"],
    [profile({ api: "telepathy" }), 'No plugin speaks "telepathy"'],
    [profile({ apiKeyEnv: KEY }), /apiKeyEnv: Must be the name of a variable\.$/],
    [profile({ apiKey: "two\nlines" }), "profiles.p.apiKey: Has a character"],
    [profile({ models: [{ id: "m" }] }), 'profiles.p.models.0: Does not have required property "contextWindow"'],
    [profile({ models: [model, model] }), '"m" is there twice'],
    [{ ...profile({}), defaults: { provider: "p", modelId: "x" } }, 'defaults: There is no model "p/x"'],
    [[], "Got array"],
  ])("validate names the cause: %#", async (content, cause) => {
    await using pie = await installed({ files: { [FILE]: content } });
    const { code, stdout } = await pie.run(["models", "validate", "--json"]);
    expect([code, JSON.parse(stdout).ok]).toEqual([1, false]);
    expect(JSON.parse(stdout).error.message).toMatch(cause);
  });
});

describe("keys", () => {
  test.each(APIS)(
    "stay out of requests, output, logs and stored conversations on %s, and stored files are private",
    async (api) => {
      const command = "env; cat ~/.pie/models.json .env; cat /proc/$PPID/environ";
      const replies = [call("bash", { command }), { error: { status: 401, body: { error: { message: TEST_KEY } } } }];
      await using pie = await installed({ api, replies, files: { ".env": `KEY=${KEY}` } });
      const { stdout } = await pie.run(["--mode", "json", "--event-detail", "full", `My key is ${KEY}`], {
        env: { OPENAI_API_KEY: KEY },
      });
      const stored = ["sessions", "logs"].flatMap((folder) =>
        readdirSync(join(pie.home, folder), { recursive: true }).map((name) => join(pie.home, folder, name)),
      );
      const files = stored.filter((path) => statSync(path).isFile());
      const everything = [
        stdout,
        JSON.stringify(pie.server.requests.map(({ body }) => body)),
        ...files.map((path) => readFileSync(path, "utf8")),
      ];
      expect(everything[1]).toContain("KEY=[redacted:OPENAI_API_KEY]");
      expect(everything.filter((text) => text.includes(KEY) || text.includes(TEST_KEY))).toEqual([]);
      expect(files.map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
    },
  );

  test("stay out of live output that splits them, of instructions, and of a model's own headers", async () => {
    const halves = `printf ${TEST_KEY.slice(0, 9)}; sleep 0.4; echo ${TEST_KEY.slice(9)} s`;
    const job = call("use_tool", { name: "job", args: { action: "wait", id: 1 } });
    const replies = [
      call("bash", { command: "sh split" }),
      call("bash", { command: "sleep 0.5; cat token", background: true }),
      job,
      "Done.",
    ];
    await using pie = await installed({
      replies,
      files: { split: halves, token: KEY, "AGENTS.md": `Use ${TEST_KEY}` },
    });
    pie.write({ [FILE]: pie.server.modelsJson(undefined, { headers: { "x-api-key": KEY } }) });
    const events = (await pie.run(["--mode", "json", "Go."])).stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const live = events.flatMap((event) => (event.type === "tool_execution_update" ? event.delta : [])).join("");
    expect(live).toBe("[redacted:test] s\n[redacted:test]");
    expect(pie.server.requests[0].body.messages[0].content).toContain("Use [redacted:test]");
  });

  test("a hidden key's mark is never written over the key", async () => {
    const replies = [
      call("read", { path: ".env" }),
      call("write", { path: ".env", content: "KEY=[redacted:test]\nNEW=1\n" }),
      call("bash", { command: "echo 'KEY=[redacted:test]' > .env" }),
      "Done.",
    ];
    await using pie = await installed({ replies, files: { ".env": `KEY=${TEST_KEY}\n` } });
    await pie.run(["Go."]);
    expect(pie.read(".env")).toBe(`KEY=${TEST_KEY}\n`);
    expect(pie.server.requests[2].body.messages.at(-1).content).toContain("would destroy the key");
  });
});

test("a server that quietly keeps half of the input gets a warning", async () => {
  const usage = sse({ choices: [], usage: { prompt_tokens: 4096, completion_tokens: 1 } });
  const deliver = (events, response) => response.end(events.toSpliced(-2, 1, usage).join(""));
  await using pie = await installed({ replies: [{ text: "a", deliver }, "b"] });
  expect((await pie.run(["word ".repeat(7000)])).stderr).toMatch(/read 4096 tokens of about 9\d\d\d/);
  expect((await pie.run(["word ".repeat(7000)])).stderr).toBe("");
});

import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { installed } from "@pie/testkit";
import { expect, test } from "vitest";

async function doctor(pie, args = [], options = {}) {
  const { code, stdout } = await pie.run(["doctor", "--json", ...args], options);
  const envelope = JSON.parse(stdout);
  return { code, envelope, found: Object.fromEntries(envelope.data.map((finding) => [finding.id, finding])) };
}

const built = (name, manifest, code) => ({
  [`~/.pie/extensions/${name}/package.json`]: { name, pie: { main: "./main.cjs", ...manifest } },
  [`~/.pie/extensions/${name}/main.cjs`]: code,
});

test("a sound set-up passes every check, with no request to the model", async () => {
  await using pie = await installed({ files: { "~/.pie/extensions/words/package.json": { pie: {} } } });
  const { code, envelope, found } = await doctor(pie);
  expect(envelope.data.filter(({ status }) => status !== "ok")).toEqual([]);
  expect([code, envelope.ok, envelope.kind]).toEqual([0, true, "doctor"]);
  expect(Object.keys(found)).toEqual(
    expect.arrayContaining(["models.default", "shell.program", "sessions.folder", "doctor.node"]),
  );
  expect(pie.server.requests).toEqual([]);
});

test("a check that fails, crashes, hangs or answers nonsense fails alone, with a remedy", async () => {
  const plugin = `import { PieError } from "@pie/kernel";
    const check = (run) => ({ description: "A check.", run });
    export default { checks: {
      fine: check(() => "Fine."),
      warns: check(() => ({ warning: "Low.", hint: "Fill it." })),
      fails: check(() => { throw new PieError("empty", "Empty.", { hint: "Refill it." }); }),
      crashes: check(() => null.x),
      hangs: check(() => new Promise(() => {})),
      silent: check(() => {}),
    } };`;
  await using pie = await installed({
    files: { "tank.ts": plugin, "~/.pie/settings.json": { doctor: { checkSeconds: 1 } } },
  });
  const { code, envelope, found } = await doctor(pie, ["-e", "tank.ts"]);
  expect([code, envelope.ok, envelope.error.code]).toEqual([1, false, "checks_failed"]);
  expect(found).toMatchObject({
    "tank.fine": { status: "ok", message: "Fine." },
    "tank.warns": { status: "warning", message: "Low.", hint: "Fill it." },
    "tank.fails": { status: "failed", code: "empty", hint: "Refill it." },
    "tank.crashes": { status: "failed", hint: expect.stringContaining("pie extensions disable tank") },
    "tank.hangs": { status: "failed", code: "check_timed_out" },
    "tank.silent": { status: "failed" },
  });
  expect(pie.read("~/.pie/logs/pie.log")).toContain("TypeError");
  expect(await pie.run(["doctor", "-e", "tank.ts"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/failed +tank\.fails +Empty\.\n +→ Refill it\./),
    stderr: expect.stringContaining("checks failed"),
  });
});

test("each plugin that cannot be read, cannot load or lacks a service is named", async () => {
  const slash = { slash: { a: { description: "A." } } };
  await using pie = await installed({
    files: {
      ...built("late", slash, 'throw new Error("Only on loading.")'),
      ...built("needy", { ...slash, needs: { oven: "oven-plugin" } }, ""),
      ...built("future", { kernel: "^99.0.0" }, ""),
    },
  });
  const { status, message, hint } = (await doctor(pie)).found["doctor.plugins"];
  expect(status).toBe("failed");
  for (const cause of [/late.*Only on loading/, /needy.*"oven"/, /future.*needs kernel/])
    expect(message).toMatch(cause);
  expect(hint).toContain("pie install npm:oven-plugin");
});

test("an untrusted project and a bad skill are warnings, which do not fail", async () => {
  await using pie = await installed({ files: { ".pie/settings.json": {}, ".pie/skills/a.md": "Bare." } });
  const { code, found } = await doctor(pie);
  expect(code).toBe(0);
  expect(found["doctor.trust"]).toMatchObject({ status: "warning", hint: expect.stringContaining("pie trust") });
  expect(found["skills.files"]).toMatchObject({ status: "warning", message: expect.stringContaining("a.md:1") });
  expect((await doctor(pie, ["--trust"])).found["doctor.trust"].status).toBe("ok");
});

const profile = (more) => ({
  "~/.pie/models.json": {
    profiles: {
      p: {
        api: "openai-completions",
        baseUrl: "http://127.0.0.1:1",
        models: [{ id: "m", contextWindow: 9000, maxTokens: 900 }],
        ...more,
      },
    },
  },
});

test.each([
  ["models.file", /models\.json:1:2/, { "~/.pie/models.json": "{oops" }],
  ["models.default", /No model.*ANTHROPIC_API_KEY/, { "~/.pie/models.json": {} }],
  ["models.default", /no key.*Set P_KEY/, profile({ apiKeyEnv: "P_KEY" })],
  ["models.default", /speaks morse.*install/, profile({ api: "morse" })],
  ["shell.program", /not found.*shell\.program/, { "~/.pie/settings.json": { shell: { program: "./none" } } }],
  ["shell.program", /code 3.*Broken.*shell\.program/, { "~/.pie/settings.json": { shell: { program: "./broken" } } }],
  ["sessions.folder", /Cannot write.*PIE_HOME/, { "~/.pie/sessions": "a file" }],
])("%s fails with %s", async (id, said, files) => {
  await using pie = await installed({ files: { ...files, broken: "#!/bin/sh\necho Broken; exit 3" } });
  chmodSync(pie.path("broken"), 0o755);
  const { code, found } = await doctor(pie);
  expect([code, found[id].status]).toEqual([1, "failed"]);
  expect(`${found[id].message} ${found[id].hint}`).toMatch(said);
});

test("a home that cannot be written to is found", async () => {
  await using pie = await installed();
  symlinkSync("unmounted/disk", pie.path("home"));
  const { found } = await doctor(pie, [], { env: { PIE_HOME: pie.path("home") } });
  expect(found["doctor.home"]).toMatchObject({ status: "failed", hint: expect.stringContaining("PIE_HOME") });
});

test("capabilities describes a plugin without running it", async () => {
  const object = (properties) => ({ type: "object", properties });
  const manifest = {
    tools: { bake: { description: "Bake.", input: object({}) } },
    commands: {
      "oven heat": { description: "Heat.", usage: "<degrees>", flags: object({ fan: { type: "boolean" } }) },
    },
    flags: object({ crust: { type: "string" } }),
    settings: object({ size: { type: "integer" } }),
  };
  await using pie = await installed({ files: built("oven", manifest, 'require("node:fs").writeFileSync("ran", "")') });
  const { kind, data } = JSON.parse((await pie.run(["capabilities", "--json"])).stdout);
  const named = (list, wanted) => data[list].find(({ name }) => name === wanted);
  expect([kind, existsSync(pie.path("ran"))]).toEqual(["capabilities", false]);
  expect(named("commands", "oven heat")).toMatchObject({
    kind: "oven.heat",
    usage: "pie oven heat <degrees>",
    flags: [{ name: "fan" }],
  });
  expect(named("runFlags", "crust")).toEqual({ name: "crust", type: "string", plugin: "oven" });
  expect(named("commonFlags", "extension").short).toBe("e");
  expect([named("tools", "bake").effects, named("tools", "read").effects]).toEqual([null, ["read"]]);
  expect([named("modes", "rpc").plugin, named("slashCommands", "skills/use").plugin]).toEqual(["rpc", "skills"]);
  expect(data.settings.oven).toEqual(manifest.settings);
  expect(data.envelope.required).toEqual(["v", "ok", "kind"]);
});

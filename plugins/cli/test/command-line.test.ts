import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";

const GREETER = `import { command, definePlugin, PieError, Type } from "@pie/kernel";
export default definePlugin({
  flags: Type.Object({ shout: Type.Optional(Type.Boolean({ description: "Be loud." })) }),
  commands: {
    "greet someone": command({
      description: "Say hello.",
      usage: "<name>",
      flags: Type.Object({ times: Type.Integer({ default: 1, minimum: 1, short: "n", description: "How often." }) }),
      run({ words: [name], flags }) {
        if (name === "nobody") throw new PieError("no_one", "Nobody is there.", { hint: "Try Ada." });
        if (name === "bug") JSON.parse("{");
        return { data: { name, ...flags }, view: { type: "list", items: [name] }, help: ["Wave too."] };
      },
    }),
  },
});`;
const withGreeter = (replies) => installed({ files: { "~/.pie/extensions/greeter.ts": GREETER }, replies });

test("a plugin's command runs, for people and as an envelope", async () => {
  await using pie = await withGreeter();
  expect(await pie.run(["greet", "someone", "Ada"])).toEqual({ code: 0, stdout: "- Ada\n", stderr: "Wave too.\n" });
  expect((await pie.run(["--json", "greet", "someone", "-n", "2", "Ada"])).stdout).toBe(
    '{"v":1,"ok":true,"kind":"greet.someone","data":{"name":"Ada","times":2},"help":["Wave too."]}\n',
  );
});

test("a failure is short on the screen, whole in the log, and exits 1", async () => {
  await using pie = await withGreeter();
  expect(await pie.run(["greet", "someone", "nobody"])).toEqual({
    code: 1,
    stdout: "",
    stderr: "error: Nobody is there.\n  Try Ada.\n",
  });
  const { code, stdout } = await pie.run(["greet", "someone", "bug", "--json"]);
  const error = { code: "plugin_failed", plugin: "greeter", hint: expect.stringContaining("pie.log") };
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { v: 1, ok: false, kind: "greet.someone", error }]);
  expect(pie.read("~/.pie/logs/pie.log")).toMatch(/SyntaxError.*greeter\.ts:\d+/s);
});

test.each([
  ["--nope task", "Unknown flag --nope"],
  ["greet someone Ada --shout", "Unknown flag --shout"],
  ["--model scripted models list", "Unknown flag --model"],
  ["greet someone", "needs <name>"],
  ["greet someone Ada Bob", 'does not take "Bob"'],
  ["greet someone Ada -n 0", "-n: 0 is less than 1"],
  ["greet", "needs a command"],
  ["greet all", 'has no command "all"'],
  ["task --model", "--model needs a value"],
  ["--model -p task", "--model needs a value"],
  ["--thinking lots task", "Must be one of off, minimal"],
  ["--max-turns soon task", "--max-turns: Got string"],
  ["--mode dance task", "plugins offer: text, json, rpc"],
  ["--raw-output --json-events task", "only one of"],
  ["-pe p.ts task", "Write -e apart"],
  ["-e missing.ts task", "There is no plugin at"],
])("pie %s is a usage error", async (line, complaint) => {
  await using pie = await withGreeter();
  const { code, stdout, stderr } = await pie.run(line.split(" "));
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(complaint)]);
});

test("--help works everywhere, from the manifests", async () => {
  await using pie = await withGreeter();
  const help = async (...args) => (await pie.run(args)).stdout;
  expect(await help("--help")).toMatch(/pie greet someone <name> +Say hello\..*--shout +Be loud\./s);
  expect(await help("chat", "-h")).toBe(await help("help"));
  expect(await help("models", "--help")).toMatch(/models init.*models list.*models validate/s);
  expect(await help("greet", "someone", "--help")).toMatch(/-n, --times <n> +How often\./);
  expect(await help("help", "trust")).toContain("--revoke");
  expect(await help("--version")).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
])("%s stops the run, exits %i and leaves a history that continues", async (signal, code) => {
  await using pie = await installed({ replies: [call("bash", { command: "echo > started; sleep 30" }), "Done."] });
  const { child, finished } = pie.start(["Go."]);
  child.stdin.end();
  await expect.poll(() => pie.read("started")).toBe("\n");
  child.kill(signal);
  expect(await finished).toEqual({ code, stdout: "", stderr: "" });
  expect(await pie.run(["-c", "More."])).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
});

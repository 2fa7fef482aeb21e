import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { packageFolders, packageJsonOf } from "../scripts/workspace.ts";
import { verdaccio } from "./registry.ts";
import { shellOf } from "./user.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (path) => readFileSync(join(root, path), "utf8");

/** The calls that the model makes for each task of the page. */
const TASKS = {
  "greet Ada": [call("use_tool", { name: "greet", args: { name: "Ada" } })],
  "greet Ada loudly": [call("use_tool", { name: "greet", args: { name: "Ada", loud: true } })],
  "empty package-lock.json": [call("write", { path: "package-lock.json", content: "" })],
  "what is the goal?": [],
};

test("the tutorial's files and commands do what the page shows", { timeout: 600_000 }, async () => {
  await using registry = await verdaccio();
  await using pie = await installed();
  const sh = shellOf(pie, registry);
  let cwd = ".";

  async function run(line, shown) {
    if (line.startsWith("cd ")) return void (cwd = join(cwd, line.slice(3)));
    const calls = TASKS[/"(.*)"$/.exec(line)?.[1]];
    if (calls) pie.server.replies.push(...calls, shown);
    expect(await sh(line, cwd)).toContain(shown);
    if (!calls) return;
    // The model says only what pie has told it.
    const { messages } = pie.server.requests.at(-1).body;
    expect(messages.at(calls.length > 0 ? -1 : 0).content).toContain(shown);
  }

  for (const [, language, text] of read("docs/plugins.md").matchAll(/^```(\w+)\n(.*?)^```/gms)) {
    if (language === "console") {
      for (const [, line, shown] of text.matchAll(/^\$ (.*)\n((?:[^$].*\n)*)/gm)) await run(line, shown.trim());
    } else {
      const [, path] = /^\/\/ (\S+)\n/.exec(text);
      pie.write({ [path.startsWith("~/") ? path : join(cwd, path)]: text });
    }
  }
  const published = await (await fetch(`${registry.url}greeter/latest`)).json();
  expect(Object.keys(published.pie.tools.greet.input.properties)).toEqual(["name", "loud"]);
});

test("the reference has a row for every hook, and for every service with its package", () => {
  const rows = read("docs/reference.md").split("\n");
  const rowOf = (name, section) =>
    rows.slice(rows.indexOf(`## ${section}`)).find((row) => row.split("|")[1]?.includes(`\`${name}\``)) ?? `No ${name}`;
  const hooks = [...read("kernel/src/plugin.ts").matchAll(/^ {2}(\w+): \[\s*given:/gm)].map(([, name]) => name);
  expect(hooks).toContain("gate");
  for (const hook of hooks) expect(rowOf(hook, "Hooks")).toContain(`\`${hook}\``);
  for (const { name, pie } of packageFolders(root).map(packageJsonOf))
    for (const key of Object.keys(pie?.services ?? {})) {
      const row = rowOf(key, "Services");
      expect(row).toContain(`| \`${name}\``);
      expect(existsSync(join(root, "docs", /\]\((.*?)\)/.exec(row)[1]))).toBe(true);
    }
});

import { readFileSync } from "node:fs";
import files from "@pie/files";
import { textOf, toContent } from "@pie/kernel";
import store from "@pie/store";
import { APIS, call, harness, installed, TEST_KEY } from "@pie/testkit";
import { expect, test } from "vitest";
import attachments from "../src/index.ts";

const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url));
const sent = (pie) => JSON.stringify(pie.server.requests.at(-1).body.messages);

test.each(APIS)("words of the command line attach text, an image and a PDF (%s)", async (api) => {
  const given = {
    "my notes.md": `Buy milk. ${TEST_KEY}\n`,
    "wide.png": sample("wide.png"),
    "report.pdf": sample("report.pdf"),
    "x.png": "Only text.",
  };
  await using pie = await installed({ api, replies: ["Done."], files: given });
  const run = await pie.run(["@my notes.md", "@wide.png", "@report.pdf", "@x.png", "summarise"]);
  expect(run).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
  for (const words of ["Buy milk. [redacted", "shown at 2000x20", "iVBORw0KGg", "Café sales", "Only text."])
    expect(sent(pie)).toContain(words);
});

test("a file that cannot be attached gets a warning, and the task goes on", async () => {
  await using pie = await installed({ replies: ["Done."], files: { "locked.pdf": sample("locked.pdf") } });
  const { code, stderr } = await pie.run(["mail @gone.md and @locked.pdf to me@example.com, for @scope/pkg"]);
  expect(code).toBe(0);
  expect(stderr.trim().split("\n")).toEqual([
    expect.stringMatching(/@gone.md was not attached.*no such file/),
    expect.stringMatching(/@locked.pdf was not attached.*encrypted/),
  ]);
});

test.each([
  ["piped input", ["look at @a.md"], "@private.txt", true],
  ["piped input alone", [], "@private.txt", false],
  ["a template", ["/review @a.md"], "", true],
  ["a skill", ["/skills/use tidy"], "@private.txt", false],
])("%s attaches nothing", async (_, words, input, typedOne) => {
  const given = {
    "a.md": "Typed for.",
    "private.txt": "Not for the model.",
    "~/.pie/prompts/review.md": "Review $ARGUMENTS against @private.txt",
    "~/.pie/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nSee @private.txt",
  };
  await using pie = await installed({ replies: ["Done."], files: given });
  expect((await pie.run(words, { input })).code).toBe(0);
  expect(sent(pie)).toContain("@private.txt");
  expect(sent(pie)).not.toContain("Not for the model.");
  expect(sent(pie).includes("Typed for.")).toBe(typedOne);
});

const inKernel = (given, plugins = {}) =>
  harness({ plugins: { attachments, files, store, ...plugins }, files: given, replies: ["Done."] });

test("a plugin's message attaches nothing", async () => {
  await using pie = await inKernel({ "a.md": "Text." });
  await pie.prompt({ role: "user", from: "other", content: toContent("@a.md") });
  expect(textOf(pie.requests[0].messages[0])).toBe("@a.md");
});

test("a gate can refuse a file", async () => {
  await using pie = await inKernel({ "a.md": "Text." }, { guard: { hooks: { gate: () => ({ deny: "private" }) } } });
  await pie.prompt("@a.md");
  expect(textOf(pie.requests[0].messages[0])).toBe("@a.md");
  expect(pie.shown[0].text).toBe("@a.md was not attached. Denied: private");
});

test("the user is told of a file that is attached in part, and of too many", async () => {
  const given = Object.fromEntries(Array.from({ length: 21 }, (_, n) => [`${n}.md`, "line\n".repeat(n ? 1 : 3000)]));
  await using pie = await inKernel(given);
  await pie.prompt(`@${Object.keys(given).join(" @")}`);
  expect(pie.requests[0].messages[0].content).toHaveLength(21);
  expect(pie.shown.map(({ text }) => text)).toEqual([
    expect.stringContaining("Only the start of 0.md"),
    expect.stringContaining("Not attached: 20.md"),
  ]);
});

test("a prompt with no @ is sent as it would be without the plugin", async () => {
  await using pie = await installed({ replies: ["Done.", "Done."] });
  await pie.run(["hello"], { input: "piped" });
  expect((await pie.run(["extensions", "disable", "attachments"])).code).toBe(0);
  await pie.run(["hello"], { input: "piped" });
  const [first, second] = pie.server.requests.map(({ body }) => body);
  expect(first).toEqual(second);
});

test.each([
  ["@a.txt rewrite this", "new\n"],
  ["/redo-it @a.txt", "new\n"],
  ["@a.txt:1-1 rewrite this", "one\ntwo\n"],
])("write may replace only a file that was attached whole: %s", async (task, expected) => {
  await using pie = await installed({
    files: { "a.txt": "one\ntwo\n", "~/.pie/prompts/redo-it.md": "Rewrite $ARGUMENTS" },
    replies: [call("write", { path: "a.txt", content: "new\n" }), "Done."],
  });
  expect((await pie.run([task])).code).toBe(0);
  expect(pie.read("a.txt")).toBe(expected);
});

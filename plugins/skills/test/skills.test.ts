import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { textOf } from "@pie/kernel";
import skills from "@pie/skills";
import { call, harness, installed } from "@pie/testkit";
import { expect, test } from "vitest";

const skill = (description, more = "", body = "BODY") => `---\ndescription: ${description}\n${more}---\n${body}\n`;
const withSkills = (files, flags) => harness({ plugins: { skills }, files, flags, replies: ["a", "b", "c"] });

/** The lines of the prompt's section. */
async function offered(pie) {
  await pie.prompt("Go.");
  return pie.requests[0].system.split("\n").slice(1);
}

test("a later place overrides an earlier one, and nothing above the project is read", async () => {
  const places = [
    "pack/skills",
    "~/.agents/skills",
    "~/.pie/skills",
    "repo/.agents/skills",
    "repo/a/.agents/skills",
    "repo/.pie/skills",
    "named",
  ];
  const files = {
    "repo/.git/HEAD": "",
    "pack/package.json": { name: "pack", pie: { skills: ["./skills"] } },
    ".agents/skills/above.md": skill("Above"),
  };
  for (const [i, place] of places.entries())
    for (let n = i; n < places.length; n++) files[`${place}/s${n}/SKILL.md`] = skill(place);
  await using pie = await installed({ files });
  const { stdout, stderr } = await pie.run(["skills", "list", "--json", "-e", "../../pack", "--skill", "../../named"], {
    cwd: "repo/a",
  });
  const [shipped, ...data] = JSON.parse(stdout).data;
  expect([shipped.name, stderr]).toEqual(["pie", ""]);
  expect(data.map(({ description }) => description)).toEqual(places);
  expect(data[1]).toMatchObject({ source: "user", hides: [pie.path("pack/skills/s1/SKILL.md")] });
});

test("the shipped skill costs under 170 bytes and no YAML parser, and leads the model to the manual", async () => {
  await using pie = await installed({
    replies: [call("use_tool", { name: "skill", args: { name: "pie" } }), "Done.", "Done."],
  });
  expect(await pie.run(["Write me a plugin."])).toEqual({ code: 0, stdout: "Done.\n", stderr: "" });
  const [, page] = /`(.*skills\.md)`/.exec(pie.server.requests[1].body.messages.at(-1).content);
  expect(existsSync(page)).toBe(true);
  const compiled = readdirSync(pie.path(`~/.pie/cache/tasks-${process.version}`)).filter((name) =>
    name.includes("plugins_skills"),
  );
  expect(compiled.join()).toContain("index");
  expect(compiled.join()).not.toContain("yaml");

  pie.write({ "~/.pie/settings.json": { extensions: { skills: { enabled: false } } } });
  await pie.run(["Write me a plugin."]);
  const [first, , without] = pie.server.requests.map(({ body }) => JSON.stringify(body).length);
  expect(first - without).toBeLessThan(170);
});

test("the prompt has only name and description, and the tool gives the body and folder", async () => {
  await using pie = await withSkills({
    ".pie/skills/office/pdf/SKILL.md": skill("Reads PDFs.", "name: pdf-tools\n", "Run x.py for $& and $1."),
    ".pie/skills/office/pdf/forms.md": "A resource.",
    ".pie/skills/office/pdf/inner/SKILL.md": skill("A resource too."),
    ".pie/skills/lower/skill.md": skill("Lower case."),
    ".pie/skills/single.md": skill("One file."),
    ".pie/skills/SKILL.md": skill("Stray.", "name: My stray\n"),
    ".pie/skills/README.md": "About these.",
    ".pie/skills/node_modules/x/SKILL.md": skill("Not ours."),
  });
  expect(await offered(pie)).toEqual([
    "My-stray: Stray.",
    "lower: Lower case.",
    "pdf-tools: Reads PDFs.",
    "single: One file.",
  ]);
  expect((await pie.call("skill", { name: "PDF-tools" })).text).toBe(
    `<skill name="pdf-tools">\nIts relative paths start from ${pie.path(".pie/skills/office/pdf")}\n\nRun x.py for $& and $1.\n</skill>`,
  );
  expect((await pie.call("skill", { name: "../x" })).text).toMatch(/no skill named.*pdf-tools/s);
  expect(pie.shown).toEqual([]);
});

test.each([
  ["an unquoted colon", skill("Use when: it's é")],
  ["a colon beside nested keys", skill("Use when: it's é", "metadata:\n  version: 1.0\nargument-hint: [a] [b]\n")],
  ["a colon over two lines", skill("Use when:\n  it's é # why")],
  ["double quotes", skill('"Use when: it\'s \\u00e9"')],
  ["a folded block", skill(">\n  Use when:\n  it's é")],
  ["an alias", "---\nx: &x 'Use when: it''s é'\ndescription: *x\n---\nBODY"],
  ["no-break spaces", "---\ndescription:\u00a0Use\u00a0when: it's é\n---\nBODY"],
  ["a capital key", "---\nDescription: Use when: it's é\n---\nBODY"],
  ["blank lines and spaces round its fences", "\n--- \n\ndescription: Use when: it's é \n---\t\nBODY"],
  ["a BOM and CRLF", `\uFEFF${skill("Use when: it's é").replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${skill("Use when: it's é")}`, "utf16le")],
])("a skill with %s reads as a clean one", async (_name, text) => {
  await using pie = await withSkills({ ".pie/skills/a/SKILL.md": text });
  expect(await offered(pie)).toEqual(["a: Use when: it's é"]);
  expect((await pie.call("skill", { name: "a" })).text).toMatch(/\n\nBODY\n<\/skill>$/);
});

test("a number sign in a description is text, and a long description is cut", async () => {
  await using pie = await withSkills({
    ".pie/skills/a.md": skill("Closes issue #12 in C#"),
    ".pie/skills/b.md": skill("x".repeat(2000)),
  });
  expect(await offered(pie)).toEqual(["a: Closes issue #12 in C#", `b: ${"x".repeat(1024)}`]);
});

test.each([
  ["No frontmatter.", ":1: a skill must start with frontmatter"],
  ["---\ndescription: a\nBODY", ":1: the frontmatter has no closing"],
  ['---\nname: bad\ndescription: "open\n---\n', ":3: Missing closing"],
  ["---\n- a\n---\n", ":2: the frontmatter must be lines"],
  [skill("[a, b]"), ":2: description must be text"],
  [skill("a", "description: b\n"), ":3: description is there twice"],
  [skill("a", "x: *nowhere\n"), ":3: Unresolved alias"],
  [skill("a", "disable-model-invocation: maybe\n"), ":3: disable-model-invocation must be true or false"],
  [skill("a", `name: ${"n".repeat(65)}\n`), ":3: name must have at most 64"],
  [skill("a", `x: ${"[".repeat(15_000)}\n`), ":3: "],
  [skill("a", "", "x".repeat(200_001)), ": it has more than 200000 characters"],
])("bad skill %# is left out alone, with one warning that names file and line", async (text, problem) => {
  await using pie = await withSkills({ ".pie/skills/bad.md": text, ".pie/skills/good.md": skill("Good.") });
  expect(await offered(pie)).toEqual(["good: Good."]);
  await pie.prompt("More.");
  expect(pie.shown.map((view) => view.text)).toEqual([
    expect.stringContaining(pie.path(".pie/skills/bad.md") + problem),
  ]);
});

test("links may not leave a project, but the user's own may lead anywhere, and loops end", async () => {
  await using pie = await withSkills({
    "~/private/SKILL.md": skill("PRIVATE", "", "PRIVATE"),
    "~/dotfiles/mine/SKILL.md": skill("Mine."),
    "docs/inside/SKILL.md": skill("Inside."),
    ".pie/skills/swapped.md": skill("Swapped."),
  });
  for (const folder of ["~/.pie/skills", ".pie/skills/file", ".agents"])
    mkdirSync(pie.path(folder), { recursive: true });
  const link = (to, from) => symlinkSync(pie.path(to), pie.path(from));
  link("~/dotfiles/mine", "~/.pie/skills/mine");
  link("docs/inside", ".pie/skills/inside");
  link(".pie/skills", ".pie/skills/loop");
  link(".pie/skills/self", ".pie/skills/self");
  link("~/private", ".pie/skills/folder");
  link("~/private/SKILL.md", ".pie/skills/file/SKILL.md");
  link("~/private", ".agents/skills");
  expect(await offered(pie)).toEqual(["mine: Mine.", "inside: Inside.", "swapped: Swapped."]);
  expect(pie.shown.map(({ text }) => /outside|ELOOP/.exec(text)[0])).toEqual([
    "outside",
    "outside",
    "outside",
    "ELOOP",
  ]);

  rmSync(pie.path(".pie/skills/swapped.md"));
  link("~/private/SKILL.md", ".pie/skills/swapped.md");
  expect(await pie.call("skill", { name: "swapped" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("outside"),
  });
});

test("a package's skills may not leave it", async () => {
  await using pie = await installed({
    files: { "pack/package.json": { pie: { skills: ["./skills", "./gone"] } }, "other/a.md": skill("A.") },
  });
  symlinkSync("../other", pie.path("pack/skills"));
  const { data, meta } = JSON.parse((await pie.run(["skills", "list", "--json", "-e", "pack"])).stdout);
  expect(data.map(({ name }) => name)).toEqual(["pie"]);
  expect(meta.problems).toEqual([expect.stringContaining("outside"), expect.stringContaining("ENOENT")]);
});

test("only the user can start a skill with disable-model-invocation", async () => {
  await using pie = await installed({
    files: { "deploy.md": skill("SECRET", "disable-model-invocation: true\n", "Ship it.") },
    replies: [call("use_tool", { name: "skill", args: { name: "deploy" } }), "Done."],
  });
  expect((await pie.run(["--skill", "deploy.md", "/skills/use deploy to staging"])).stdout).toBe("Done.\n");
  const [system, user, , result] = pie.server.requests[1].body.messages.map(({ content }) => JSON.stringify(content));
  expect(system).not.toContain("SECRET");
  expect(user).toContain("Ship it.\\n</skill>\\n\\nto staging");
  expect(result).toContain("Only the user");
});

test("a --skill that is not there is a usage error, and nothing is sent", async () => {
  await using pie = await installed();
  expect(await pie.run(["--skill", "nope", "Go."])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no skill at"),
  });
  expect(pie.server.requests).toEqual([]);
});

test("after /skills/reload a change arrives as a message, and a new skill loads even before", async () => {
  await using pie = await withSkills({ ".pie/skills/a.md": skill("Old.") });
  await pie.prompt("One.");
  pie.write({ ".pie/skills/a.md": skill("Newer.") });
  expect((await pie.conversation.slash("/skills/reload")).text).toBe("Skills: 1.");
  await pie.prompt("Two.");
  expect(pie.requests[1].system).toBe(pie.requests[0].system);
  expect(textOf(pie.requests[1].messages.at(-1))).toContain("a: Newer.");
  pie.write({ ".pie/skills/b.md": skill("B.") });
  expect((await pie.call("skill", { name: "b" })).text).toContain("BODY");
});

test("/skills/use during a run waits for its end", async () => {
  await using pie = await withSkills({ ".pie/skills/a.md": skill("A.") });
  const running = pie.prompt("One.");
  await pie.conversation.slash("/skills/use a");
  await running;
  expect(pie.requests.map(({ messages }) => textOf(messages.at(-1)).includes("BODY"))).toEqual([false, true]);
});

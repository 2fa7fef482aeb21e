import { symlinkSync } from "node:fs";
import { textOf } from "@pie/kernel";
import skills from "@pie/skills";
import { harness, installed } from "@pie/testkit";
import { expect, test } from "vitest";

async function sent(files, line) {
  await using pie = await harness({ plugins: { skills }, files, replies: ["Done."] });
  const { error } = await pie.prompt(line);
  return error?.message ?? textOf(pie.requests[0].messages[0]);
}

test.each([
  ["$2-$1-$3.", 'a "b c"', "b c-a-."],
  ["<$@>", `a  "b c" 'd "e"'`, '<a b c d "e">'],
  ["<$ARGUMENTS>", 'a  "b c"', '<a  "b c">'],
  ["$1|${@:2}|${@:2:2}|${4}", "a b c d", "a|b c d|b c|d"],
  ["$1|$2|$3", `don't "open isn't`, `don't|"open|isn't`],
  ["$1|$2", '"" C:\\a\\b', "|C:\\a\\b"],
  ["$1 $2 $3 $4 <$@>", "$2 $& $ARGUMENTS $$", "$2 $& $ARGUMENTS $$ <$2 $& $ARGUMENTS $$>"],
  ["$10, $1.50, $0, $HOME, $& and \\$1, \\$@", "", "$10, $1.50, $0, $HOME, $& and $1, $@"],
  ["No placeholder.", 'a  "b"', 'No placeholder.\n\na  "b"'],
  ["Only $1.", "a b  c", "Only a.\n\nb  c"],
  ["Review $1.", 'a\n\n  "piped"  text\n', 'Review a.\n\n  "piped"  text\n'],
  ["<$@>", '"a"\n  "b"', '<a\n  "b">'],
  ["$@", "/t again", "/t again"],
])("%j with %j is %j", async (template, typed, expected) => {
  expect(await sent({ ".pie/prompts/t.md": template }, `/t ${typed}`)).toBe(expected);
});

test("a project's template overrides the user's, folders make longer names, and other lines pass", async () => {
  const files = {
    "~/.pie/prompts/a.md": "User.",
    ".pie/prompts/A.MD": "\uFEFF---\r\nargument-hint: [x] [y]\r\n---\r\nProject\r\nline.\r\n",
    "~/.pie/prompts/git/commit.md": "Commit.",
  };
  expect(await sent(files, "/a")).toBe("Project\nline.");
  expect(await sent(files, "/git/commit")).toBe("Commit.");
  for (const line of ["/usr/bin/a is gone", "/", "see /a"]) expect(await sent(files, line)).toBe(line);
});

test("a template that is broken or comes to nothing fails the run with the cause", async () => {
  expect(await sent({ ".pie/prompts/t.md": "---\na: 'b\n---\nText" }, "/t")).toMatch(/t\.md:2: Missing closing/);
  expect(await sent({ ".pie/prompts/t.md": "$@" }, "/t")).toBe("/t comes to no text.");
});

test("a template that links out of the project is not sent, and a plugin's message is never expanded", async () => {
  await using pie = await harness({
    plugins: { skills },
    files: { "~/private": "PRIVATE", ".pie/prompts/a.md": "Expanded." },
    replies: ["a", "b"],
  });
  symlinkSync(pie.path("~/private"), pie.path(".pie/prompts/t.md"));
  await pie.prompt("/t");
  await pie.prompt({ role: "user", from: "other", content: [{ type: "text", text: "/a" }] });
  expect(pie.requests[1].messages.map(textOf)).toEqual(["/t", "a", "/a"]);
  expect(pie.shown[0].text).toContain("links to something outside");
});

test("RPC lists a package's template and runs it, and a slash command keeps its name", async () => {
  await using pie = await installed({
    replies: ["Done."],
    files: {
      "pack/package.json": { pie: { prompts: ["./prompts"] } },
      "pack/prompts/fix.md": "---\nargument-hint: <file>\n---\nFix $1.\nWell.",
      "pack/prompts/model.md": "Hidden.",
    },
  });
  const input = [{ type: "get_commands" }, { type: "command", command: "fix a.ts" }].map((line) =>
    JSON.stringify(line),
  );
  const { stdout } = await pie.run(["--mode", "rpc", "-e", "pack"], { input: `${input.join("\n")}\n` });
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [listed, ran] = lines.filter(({ type }) => type === "response");
  expect(listed.data.commands.filter(({ template }) => template)).toMatchObject([
    { name: "fix", description: "Fix $1.", argumentHint: "<file>", source: "plugin:pack" },
  ]);
  expect(stdout).toContain("/model is a slash command already");
  expect(ran.success).toBe(true);
  expect(JSON.stringify(pie.server.requests[0].body.messages.at(-1))).toContain("Fix a.ts.\\nWell.");
});

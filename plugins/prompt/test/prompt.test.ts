import { symlinkSync } from "node:fs";
import { textOf } from "@pie/kernel";
import prompt from "@pie/prompt";
import { harness, installed } from "@pie/testkit";
import { afterEach, expect, test, vi } from "vitest";

afterEach(() => void vi.useRealTimers());

test("instructions come from the user's home, then from the project root down, and no higher", async () => {
  const files = {
    "~/.pie/AGENTS.md": "RULE-home",
    "AGENTS.md": "RULE-above",
    "repo/.git/HEAD": "",
    "repo/AGENTS.md": "RULE-root",
    "repo/CLAUDE.md": "RULE-hidden",
    "repo/a/CLAUDE.md": "RULE-a",
    "repo/a/b/agents.md": "RULE-b",
    "repo/a/b/c/AGENTS.md": "RULE-below",
  };
  await using pie = await installed({ files, replies: ["Done."] });
  await pie.run(["Go."], { cwd: "repo/a/b" });
  expect(pie.server.requests[0].body.messages[0].content.match(/(?<=RULE-)\w+/g)).toEqual(["home", "root", "a", "b"]);
});

test.each([
  ["UTF-8 with a BOM and CRLF", Buffer.from("\uFEFFUse é.\r\nCosts $&.\r\n")],
  ["UTF-16", Buffer.from("\uFEFFUse é.\nCosts $&.", "utf16le")],
])("a file in %s reads as a clean one", async (_name, bytes) => {
  await using pie = await harness({ plugins: { prompt }, files: { "AGENTS.md": bytes }, replies: ["Done."] });
  await pie.prompt("Go.");
  expect(pie.requests[0].system).toMatch(/AGENTS\.md\n\nUse é\.\nCosts \$&\.$/);
});

test("a link that leaves the project is left out, and one inside it is read", async () => {
  await using pie = await harness({
    plugins: { prompt },
    files: { "~/private": "PRIVATE", "docs/rules.md": "SHARED" },
    replies: ["a", "b"],
  });
  symlinkSync(pie.path("~/private"), pie.path("CLAUDE.md"));
  await pie.prompt("Go.");
  expect(pie.shown[0].text).toContain("links to a file outside the project");
  symlinkSync("docs/rules.md", pie.path("AGENTS.md"));
  await pie.prompt("More.");
  expect(JSON.stringify(pie.requests).match(/PRIVATE|SHARED/g)).toContain("SHARED");
  expect(JSON.stringify(pie.requests)).not.toContain("PRIVATE");
});

test("a file past the limit is left out, with a warning", async () => {
  await using pie = await harness({
    plugins: { prompt },
    files: { "AGENTS.md": "x".repeat(100_001) },
    replies: ["Done."],
  });
  await pie.prompt("Go.");
  expect(pie.shown[0].text).toContain("more than 100000 characters");
  expect(pie.requests[0].system.length).toBeLessThan(1000);
});

test("midnight and an edited AGENTS.md arrive as a message, and the system prompt stands", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(2027, 0, 1, 23, 59) });
  await using pie = await harness({ plugins: { prompt }, files: { "AGENTS.md": "Tabs." }, replies: ["a", "b"] });
  await pie.prompt("One.");
  vi.setSystemTime(new Date(2027, 0, 2, 0, 1));
  pie.write({ "AGENTS.md": "Spaces." });
  await pie.prompt("Two.");
  expect(pie.requests[0].system).toContain("Date: 2027-01-01");
  expect(pie.requests[1].system).toBe(pie.requests[0].system);
  expect(textOf(pie.requests[1].messages.at(-1))).toMatch(/Date: 2027-01-02.*Spaces\./s);
});

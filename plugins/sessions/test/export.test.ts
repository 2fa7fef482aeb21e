import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { installed, missing, modelServer } from "@pie/testkit";
import MarkdownIt from "markdown-it";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { elsewhere, jsonl, prompt, reply, sessions, text } from "./stored.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** A conversation with markup, which would load from `url`, in every field that is shown. */
function hostile(url) {
  const markup = `"'></title></pre></details><script>document.title="ran"</script><img src="${url}/a"><!--`;
  const links = `![x](${url}/b) [y](javascript:alert(1)) \u202e\u001b[2J`;
  const all = `${markup}\n\n${links}\n\n\`\`\`"><b>\nunclosed`;
  const diff = { type: "diff", path: markup, patch: `@@ -1 +1 @@\n-old\n+${markup}\n` };
  const images = [
    { type: "image", mimeType: "image/png", data: PNG },
    { type: "image", mimeType: "image/png", data: markup },
    { type: "image", mimeType: markup, data: PNG },
  ];
  const stored = jsonl(
    prompt(all, ...images),
    {
      ...reply({ type: "thinking", text: all }, all, {
        type: "toolCall",
        id: "1",
        name: markup,
        args: { [markup]: all },
      }),
      model: markup,
      stop: markup,
    },
    { role: "tool", callId: "1", name: markup, content: [text(all)], view: diff },
    reply("Left behind."),
    { ...prompt(all), from: markup, parent: 3 },
    { kind: "reset", data: { reason: markup, messages: [prompt(all)] } },
    reply("| a |\n|--:|\n| **The end.** |"),
    { kind: "name", data: { name: markup.slice(0, 70) } },
    { kind: "label", data: { entry: 2, label: markup } },
  );
  return { markup, stored };
}

test.skipIf(missing("chromium", "chromium"))(
  "the page shows the tree, diffs and costs, and all text stays text",
  async () => {
    await using bait = await modelServer();
    const { markup, stored } = hostile(bait.url);
    await using pie = await installed({ files: { [elsewhere("s")]: stored } });
    await sessions(pie, "export", "s", "s.html");
    const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 375, height: 700 } });
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    await page.goto(pathToFileURL(pie.path("s.html")).href);

    expect(await page.title()).toBe(markup.slice(0, 70));
    expect(await page.locator("script, a:not([href^='#e'])").count()).toBe(0);
    expect(await page.locator("img").evaluateAll((images) => images.map((image) => image.naturalWidth))).toEqual([1]);
    for (const shown of ["#e1 .plain", "#e2 > .prose", "#e3 dd", "#e2 mark", "#e3 figcaption", "#e3 ins", "#e5 b"])
      expect(await page.locator(shown).textContent()).toContain(markup);
    expect(await page.locator("#e2 > .prose").textContent()).toContain("[y](javascript:alert(1)) ‹U+202E›␛[2J");
    expect(await page.locator("header").textContent()).toContain("3,300 tokens · $0.0045");
    expect(await page.locator("main > #e7 td strong").textContent()).toBe("The end.");
    expect(await page.locator("#e4").isVisible()).toBe(false);
    await page.click("nav .side a");
    await expect.poll(() => page.locator("#e4").isVisible()).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    expect(complaints).toEqual([]);

    // Were some markup ever let through, the policy would still stop it.
    await page.evaluate((html) => document.body.insertAdjacentHTML("beforeend", html), `<img src="${bait.url}/c">`);
    await expect.poll(() => complaints.join()).toContain("Content Security Policy");
    expect(bait.connections).toBe(0);
  },
);

test("Markdown keeps plain replies as they are, and fences whatever a viewer would run, load or hide", async () => {
  await using pie = await installed({ files: { [elsewhere("s")]: hostile("http://127.0.0.1:1").stored } });
  const rendered = async (...flags) =>
    new MarkdownIt({ html: true }).render((await pie.run(["sessions", "export", "s", ...flags])).stdout);
  const [present, all] = [await rendered(), await rendered("--all")];
  expect(all).not.toMatch(/<(script|img|a |b>|!--)/);
  expect(all).toMatch(/language-diff.*<blockquote>.*Left behind\..*<\/blockquote>.*<strong>The end\./s);
  expect(present).not.toContain("Left behind.");
});

test("a file that exists is replaced only with --force", async () => {
  await using pie = await installed({ files: { [elsewhere("s")]: jsonl(prompt("Hi.")), "notes.md": "Mine." } });
  expect([(await sessions(pie, "export", "s", "notes.md")).error.code, pie.read("notes.md")]).toEqual([
    "file_exists",
    "Mine.",
  ]);
  await pie.run(["-r", "s", "/sessions/export notes.md --force"]);
  expect(pie.read("notes.md")).toMatch(/^# Hi\.\n/);
});

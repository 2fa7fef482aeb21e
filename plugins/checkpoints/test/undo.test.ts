import { existsSync, readFileSync } from "node:fs";
import { call } from "@pie/testkit";
import { expect, test } from "vitest";
import { edit, numbered, pause, sh, withCheckpoints } from "./setup.ts";

test("undo goes back run by run, past runs that changed nothing, and redo comes forward again", async () => {
  await using pie = await withCheckpoints({ a: "0" });
  for (const script of ["printf 1 > a", "true", "printf 2 > a", "true"]) await pie.run(script);
  const seen = [];
  for (const line of ["/undo", "/undo", "/redo", "/redo", "/undo"]) {
    await pie.slash(line);
    seen.push(pie.read("a"));
  }
  expect(seen).toEqual(["1", "0", "1", "2", "1"]);
  expect(await pie.conversation.slash("/diff")).toMatchObject({
    type: "diff",
    path: "a",
    patch: expect.stringContaining("+1"),
  });
  await expect(pie.slash("/undo everything")).rejects.toMatchObject({ code: "usage" });
});

test("it asks first, and plans again with what changed while it waited", async () => {
  await using pie = await withCheckpoints({ a: numbered(9) }, {}, { answers: ["no"] });
  await pie.run(edit("a", "line 1\n", "first\n"));
  expect(await pie.slash("/undo")).toBe("Nothing was changed.");
  expect(pie.asked[0].detail.text).toContain("revert  a\n");
  pie.kernel.launch.host.ask = async () => {
    pie.write({ a: `${pie.read("a")}more\n` });
    return { status: "answered", value: "yes" };
  };
  await pie.slash("/undo");
  expect(pie.read("a")).toBe(`${numbered(9)}more\n`);
});

test("a conflict stays pending while the rest is undone, until it is forced or skipped", async () => {
  await using pie = await withCheckpoints({ a: "a0", b: "b0", c: "c0" });
  await pie.run("printf c1 > c");
  await pie.run("printf a1 > a; printf b1 > b");
  pie.write({ a: "mine" });
  const after = async (line) =>
    [
      await pie.slash(line).then(
        () => "ok",
        (error) => error.code,
      ),
      ...["a", "b", "c"].map(pie.read),
    ].join(" ");
  expect(await after("/undo")).toBe("conflict mine b0 c1");
  expect(await after("/undo")).toBe("conflict mine b0 c1");
  expect(await after("/redo")).toBe("ok mine b1 c1");
  expect(await after("/undo --force")).toBe("ok a0 b0 c1");
  expect(await after("/redo")).toBe("ok mine b1 c1");
  pie.write({ a: "mine again" });
  expect(await after("/undo --skip")).toBe("ok mine again b0 c1");
  expect(await after("/undo")).toBe("ok mine again b0 c0");
});

test("a generated file that the user went on with is kept, and so is a folder with their file in it", async () => {
  await using pie = await withCheckpoints();
  await pie.run("mkdir d; echo 1 > d/made; echo 1 > taken");
  pie.write({ "d/mine": "mine", taken: "1\nmine\n" });
  await pie.slash("/undo --skip");
  expect(Object.keys(pie.tree())).toEqual(["d", "d/mine", "taken"]);
});

test("a file tool's writes to ignored and outside files are undone, with the folders that it made", async () => {
  await using pie = await withCheckpoints({ ".gitignore": ".env\nbuild/\n", ".env": "A=1\r\n", "~/rc": "old\n" });
  const before = pie.tree();
  await pie.run(
    "true",
    edit(".env", "1", "2"),
    edit("~/rc", "old", "new"),
    call("write", { path: "build/x/y", content: "y" }),
  );
  expect(pie.read("~/rc")).toBe("new\n");
  await pie.slash("/undo");
  expect([pie.tree(), pie.read("~/rc")]).toEqual([before, "old\n"]);
});

test("a file that commands and tools both changed goes back to the start of the run", async () => {
  await using pie = await withCheckpoints({ a: "0\n", b: "0\n" });
  const before = pie.tree();
  await pie.run(edit("a", "0", "1"), "echo 2 | tee a b temp", edit("b", "2", "3"), edit("temp", "2", "3"), "rm temp");
  await pie.slash("/undo");
  expect(pie.tree()).toEqual(before);
});

test("an ignored file is never deleted for having come into view", async () => {
  await using pie = await withCheckpoints({ ".gitignore": "\uFEFF*.key\r\n", "a.key": "a", "b.key": "b" });
  await pause(40);
  await pie.run("rm .gitignore; mv b.key b.txt");
  expect(await pie.slash("/undo")).toMatch(/leave +b.txt/);
  expect(Object.keys(pie.tree())).toEqual([".gitignore", "a.key", "b.txt"]);
});

test("a file moved in from an ignored path survives though it was edited or replaced another", async () => {
  const ignored = { "a.key": "a\n", "b.key": "b\n", "build/k": "key\n" };
  await using pie = await withCheckpoints({ ".gitignore": "*.key\nbuild/\n", ...ignored, cfg: "cfg\n", old: "old\n" });
  await pause(40);
  await pie.run(
    "mv a.key a; echo more >> a; mv b.key b; mv build/k cfg; mv old new; echo more >> new",
    edit("b", "b", "edited"),
  );
  await expect(pie.slash("/undo")).rejects.toMatchObject({ code: "conflict" });
  expect(["a", "b", "cfg", "old"].map(pie.read)).toEqual(["a\nmore\n", "edited\n", "key\n", "old\n"]);
  expect(existsSync(pie.path("new"))).toBe(false);
  await pie.slash("/undo --force");
  expect(["a", "cfg"].map(pie.read)).toEqual(["a\nmore\n", "cfg\n"]);
});

test.each([2, 4])(
  "ignore rules are git's, and a tracked file is covered in spite of them (index version %i)",
  async (version) => {
    const names = ["a.log", "out/kept", "out/junk", "sub/b.log", "sub/c.tmp", "private", "later.log"];
    await using pie = await withCheckpoints({
      ".gitignore": "*.log\nout/\n",
      "sub/.gitignore": "!b.log\n*.tmp\n",
      ...Object.fromEntries(names.map((name) => [name, name])),
    });
    sh(
      pie,
      `git init -q; echo private >> .git/info/exclude; git add -f .gitignore out/kept; git update-index --index-version ${version}`,
    );
    await pause(40);
    await pie.run("true");
    sh(pie, "git add -f later.log");
    await pie.run(`rm ${names.join(" ")}`);
    await pie.slash("/undo");
    expect(names.filter((name) => existsSync(pie.path(name)))).toEqual(["out/kept", "sub/b.log", "later.log"]);
  },
);

test("links that lead out of the workspace are replaced or refused, never written through", async () => {
  await using pie = await withCheckpoints({ "d/f": "d", "e/f": "e", g: "g", h: "h", "~/out/f": "outside" });
  await pie.run("rm -r d e/f g h; ln -s ~/out d; ln -s ~/out/f g; ln ~/out/f h");
  sh(pie, "rmdir e; ln -s ~/out e");
  await expect(pie.slash("/undo --force")).rejects.toMatchObject({ code: "conflict" });
  expect(pie.shown.at(-1).text).toMatch(/leave +e\/f \* \(something else is in its way/);
  expect(["d/f", "g", "h", "~/out/f"].map(pie.read)).toEqual(["d", "g", "h", "outside"]);
});

test("a snapshot that fails is announced, the call still runs, and undo does not pass over that run", async () => {
  await using pie = await withCheckpoints({ a: "0", "~/.pie/checkpoints": "a file in the way" });
  await pie.run("printf 1 > a", "printf 2 > a");
  expect(pie.read("a")).toBe("2");
  expect(pie.notices()).toEqual([expect.stringMatching(/^Undo will not cover.*ENOTDIR/)]);
  expect(await pie.slash("/undo --dry-run")).toMatch(/not recorded: ENOTDIR/);
});

test("a workspace with too many files is refused before any is copied", async () => {
  await using pie = await withCheckpoints({ a: "a", b: "b", c: "c" }, { maxFiles: 2 });
  await pie.run("true");
  expect(pie.notices()).toEqual([expect.stringContaining("more than 2 files")]);
  expect(sh(pie, "ls ~/.pie/checkpoints/1/objects")).toBe("");
});

test("undo is refused during a run, and the user's own call between runs is not undone", async () => {
  await using pie = await withCheckpoints();
  let refusal;
  await pie.run("touch made", async () => (refusal = await pie.slash("/undo").catch((error) => error.code)));
  await pie.call("bash", { command: "touch mine" });
  await pie.slash("/undo");
  expect([refusal, Object.keys(pie.tree())]).toEqual(["busy", ["mine"]]);
});

test("the files follow a move to another branch, or into the middle of a run, and the move can be undone", async () => {
  await using pie = await withCheckpoints({ a: numbered(9) });
  const { conversation } = pie;
  const { log } = conversation;
  const service = await pie.kernel.service("checkpoints");
  const go = async (to) => {
    const logIt = await service.restore(conversation, to, pie.kernel);
    log.moveTo(to);
    logIt();
  };
  await pie.run(edit("a", "line 1\n", "one\n"), edit("a", "line 3\n", "three\n"), "echo x > made");
  const middle = log.branch.find(({ data }) => data.role === "tool").id;
  pie.write({ a: `${pie.read("a")}mine\n` });
  await pie.run(edit("a", "line 5\n", "five\n"));
  const [tip, atTip] = [log.branch.at(-1).id, pie.tree()];

  expect(await service.preview(log, tip)).toEqual([]);
  expect(await service.preview(log, 0)).toMatchObject([
    { path: "a", byTool: true },
    { path: "made", change: "deleted" },
  ]);
  await go(middle);
  expect([pie.read("a"), existsSync(pie.path("made"))]).toEqual([
    `${numbered(9).replace("line 1", "one")}mine\n`,
    false,
  ]);
  await pie.run("echo other > other");
  await go(tip);
  expect(pie.tree()).toEqual(atTip);
  await go(0);
  expect(pie.read("a")).toBe(`${numbered(9)}mine\n`);
  await pie.slash("/undo");
  expect(pie.tree()).toEqual(atTip);
});

test("a checkpoint in format 1 can still be undone", async () => {
  await using pie = await withCheckpoints({ a: "new\n" });
  const stored = readFileSync(new URL("formats/1.json", import.meta.url), "utf8").replaceAll("WORKSPACE", pie.cwd);
  const { entry, files } = JSON.parse(stored);
  pie.write(files);
  pie.conversation.log.append(entry.kind, entry.data);
  await pie.slash("/undo");
  expect(pie.read("a")).toBe("old\n");
});

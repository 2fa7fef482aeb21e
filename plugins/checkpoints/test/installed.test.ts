import { existsSync, readdirSync, statSync } from "node:fs";
import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";
import { bash, edit, numbered, pause, sh, treeOf } from "./setup.ts";

const json = async (pie, ...args) => JSON.parse((await pie.run([...args, "--json"])).stdout);
const kilobytes = (pie) => Number.parseInt(sh(pie, `du -sk ${pie.home}/checkpoints`), 10);
const untouched = (folder) => treeOf(folder, (stats) => ` ${stats.ctimeMs}`);

test("undo takes back an edit, an rm and a generated file, and keeps the user's later changes", async () => {
  await using pie = await installed({
    files: { "app.txt": numbered(20), "old.txt": "precious\r\n", "notes.txt": "mine\n" },
    replies: [
      edit("app.txt", "line 2\n", "edited\n"),
      bash("rm old.txt; mkdir gen; echo made > gen/out.txt"),
      "Done.",
      "Seen.",
      "Again.",
    ],
  });
  await pie.run(["-p", "Work."]);
  pie.write({ "app.txt": pie.read("app.txt").replace("line 19", "the user's"), "notes.txt": "mine, later\n" });
  const afterwards = treeOf(pie.cwd);

  expect((await pie.run(["diff"])).stdout).toContain("app.txt\n@@ -1,5 +1,5 @@\n line 1\n-line 2\n+edited\n");
  expect((await json(pie, "undo", "--dry-run")).data).toMatchObject({
    applied: false,
    files: [
      { path: "app.txt", change: "changed", byTool: true, merged: true },
      { path: "gen/out.txt", change: "deleted", byTool: false },
      { path: "old.txt", change: "added", byTool: false },
    ],
  });
  expect(treeOf(pie.cwd)).toEqual(afterwards);

  const undone = await pie.run(["undo"]);
  expect(undone.stdout).toMatchInlineSnapshot(`
    "Run: Work.
    Undone:
      revert  app.txt (later changes are kept)
      delete  gen/out.txt *
      restore old.txt *
    * No file tool touched it: a command changed it, or you did during the run.
    Not covered: what commands did to ignored or very large files, to .git, or outside the workspace.
    "
  `);
  expect(pie.read("app.txt")).toBe(numbered(20).replace("line 19", "the user's"));
  expect([pie.read("old.txt"), pie.read("notes.txt")]).toEqual(["precious\r\n", "mine, later\n"]);
  expect(existsSync(pie.path("gen"))).toBe(false);

  await pie.run(["-c", "-p", "And now?"]);
  await pie.run(["-c", "-p", "And now?"]);
  const told = JSON.stringify(pie.server.requests.at(-1)).match(/The user undid[^"]*/g);
  expect(told).toEqual([expect.stringContaining("app.txt (changed), gen/out.txt (deleted), old.txt (restored)")]);

  expect(await json(pie, "redo")).toMatchObject({ v: 1, ok: true, kind: "redo", data: { applied: true } });
  expect(treeOf(pie.cwd)).toEqual(afterwards);
  expect((await json(pie, "redo")).error.code).toBe("nothing_to_redo");
});

test("a conflict is shown and fails the command, and --session-id picks the conversation", async () => {
  await using pie = await installed({ files: { a: "one\n" }, replies: [bash("echo two > a"), "Done.", "Hello."] });
  expect((await json(pie, "undo")).error.code).toBe("session_not_found");
  await pie.run(["--session-id", "first", "-p", "Work."]);
  await pie.run(["-p", "Hello."]);
  pie.write({ a: "three\n" });
  expect((await json(pie, "redo")).error.code).toBe("nothing_to_redo");
  const refused = await pie.run(["undo", "--session-id", "first"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("-three\n+one") });
  expect(pie.read("a")).toBe("three\n");
  await pie.run(["undo", "--session-id", "first", "--force"]);
  expect(pie.read("a")).toBe("one\n");
});

test("a run that only reads stores nothing and loads none of the plugin", async () => {
  await using pie = await installed({
    files: { a: "a" },
    replies: [call("read", { path: "a" }), "Done.", bash("true"), "Done."],
  });
  pie.write({
    "~/spy.cjs": `const fs = require("fs"), { readFileSync } = fs;
      fs.readFileSync = (path, ...rest) => (/checkpoints.dist/.test(path) && console.error("LOADED"), readFileSync(path, ...rest));`,
  });
  const env = { NODE_OPTIONS: `--require ${pie.path("~/spy.cjs")}` };
  expect((await pie.run(["-p", "Read."], { env })).stderr).not.toContain("LOADED");
  expect(existsSync(pie.path("~/.pie/checkpoints"))).toBe(false);
  expect((await pie.run(["-p", "Run."], { env })).stderr).toContain("LOADED");
});

test("a nested repository and a 2 GB file: no .git is touched, nothing of the project runs, and the store stays small", async () => {
  await using pie = await installed({
    files: { a: "a\r\n", "inner/b": "b\n", "~/.pie/settings.json": { checkpoints: { copyMB: 0 } } },
    replies: [bash("rm a inner/b; echo x >> huge.bin"), "Done."],
  });
  sh(
    pie,
    `(cd inner; git init -q; git add .; git commit -qm x); git init -q; git add a; git commit -qm x
    echo '* filter=spy text' > .gitattributes; truncate -s 2G huge.bin
    for key in core.fsmonitor core.pager filter.spy.clean filter.spy.smudge; do git config $key 'touch ~/ran'; done`,
  );
  const repositories = () => [untouched(pie.path(".git")), untouched(pie.path("inner/.git"))];
  const before = repositories();

  expect((await pie.run(["-p", "Work."])).stderr).toContain("not covered by undo: huge.bin");
  const undone = await pie.run(["undo"]);
  expect(undone).toMatchObject({ code: 0, stdout: expect.stringMatching(/leave +huge.bin \* \(no copy was kept/) });
  expect([pie.read("a"), pie.read("inner/b")]).toEqual(["a\r\n", "b\n"]);
  expect(repositories()).toEqual(before);
  expect(existsSync(pie.path("~/ran"))).toBe(false);
  expect(kilobytes(pie)).toBeLessThan(200);
  expect(statSync(pie.path("~/.pie/checkpoints")).mode & 0o77).toBe(0);
});

test("after a kill during a snapshot, two pies at once both record their runs", async () => {
  const many = Object.fromEntries(Array.from({ length: 1200 }, (_, i) => [`many/${i}`, `${i}`]));
  await using pie = await installed({ files: { ...many, ".gitignore": "at-*" }, replies: [bash("rm -r many")] });
  const objects = pie.path("~/.pie/checkpoints/1/objects");
  const before = treeOf(pie.cwd);
  const killed = pie.start(["-p", "Work."]);
  killed.child.stdin.end();
  while (!existsSync(objects) || readdirSync(objects).length < 10) await pause(2);
  killed.child.kill("SIGKILL");
  await killed.finished;
  expect((await json(pie, "undo")).error.code).toBe("nothing_to_undo");

  // Neither command deletes before both have started, and so both have their snapshot.
  const together = bash("mktemp at-XXXXXX; until [ $(ls at-* | wc -l) = 2 ]; do sleep 0.02; done; rm -f many/1*");
  pie.server.replies.push(together, together, "Done.", "Done.");
  await Promise.all(["one", "two"].map((id) => pie.run(["--session-id", id, "-p", "Work."])));
  for (const id of ["one", "two"]) {
    sh(pie, "rm -f many/1* at-*");
    await pie.run(["undo", "--session-id", id]);
    // The sandbox's placeholders go a moment after their pie.
    await expect.poll(() => treeOf(pie.cwd)).toEqual(before);
  }
});

test.each(["SIGKILL", "SIGINT"])("after %s in a command, undo reverts the run and nothing later", async (signal) => {
  await using pie = await installed({
    files: { a: "a\n", b: "b\n", c: "c\n", ".gitignore": "ready" },
    replies: [bash("echo run > a; rm b; echo run > made; sleep 0.4; touch ready; sleep 30")],
  });
  const running = pie.start(["-p", "Work."]);
  running.child.stdin.end();
  await expect.poll(() => existsSync(pie.path("ready"))).toBe(true);
  running.child.kill(signal);
  await running.finished;
  await pause(250);
  pie.write({ c: "the user's\n", mine: "new\n" });
  const { data } = await json(pie, "undo");
  expect(["a", "b", "c", "mine"].map(pie.read)).toEqual(["a\n", "b\n", "the user's\n", "new\n"]);
  expect(existsSync(pie.path("made"))).toBe(false);
  expect(data.files.find(({ path }) => path === "c")?.obstacle).toBe(signal === "SIGKILL" ? "late" : undefined);
});

test("in a home folder nothing is copied, that is said, and file tools can still be undone", async () => {
  await using pie = await installed({
    files: { "~/secret": "key", "~/a": "one\n" },
    replies: [bash("true"), bash("true"), edit("a", "one", "two"), "Done."],
  });
  const { stderr } = await pie.run(["--yolo", "-p", "Work."], { cwd: "~/" });
  expect(stderr.match(/Undo will not cover.*home folder/g)).toHaveLength(1);
  expect(readdirSync(pie.path("~/.pie/checkpoints/1/objects"))).toHaveLength(2);
  expect((await pie.run(["undo"], { cwd: "~/" })).stdout).toContain("Some changes were not recorded");
  expect(pie.read("~/a")).toBe("one\n");
});

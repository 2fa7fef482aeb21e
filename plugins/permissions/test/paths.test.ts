import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { createKernel, inline } from "@pie/kernel";
import store from "@pie/store";
import { describe, expect, test } from "vitest";
import permissions from "../src/index.ts";
import { exceptions, guarded } from "./guarded.ts";

/** The confinement of a pie that is started in another folder of the same user. */
async function confinementIn(pie, folder, root = folder) {
  const kernel = createKernel({ cwd: pie.path(folder), root: pie.path(root), home: pie.home, env: pie.env });
  await kernel.plugins.set([inline("store", store), inline("permissions", permissions)]);
  return (await kernel.service("policy")).confinement();
}

describe("file tools", () => {
  test("read anywhere, and write in the workspace and the sandbox's temporary folder, unasked", async () => {
    await using pie = await guarded({ sandboxed: true, files: { "../sibling/a": "a" } });
    expect((await pie.call("read", { path: "../sibling/a" })).text).toContain("a");
    const ordinary = ["a/b.txt", ".gitignore", ".github/config", ".pier", "../tmp/x", "hooks/x"];
    expect(await exceptions(pie.writing, "allow", ordinary)).toEqual({});
  });

  test("ask before writing outside, or where it would later run outside", async () => {
    await using pie = await guarded({ files: { ".git/HEAD": "" } });
    const guardedPlaces = [
      "../sibling/a",
      "../work-2/a",
      "~/.bashrc",
      "~/.pie/settings.json",
      "~/.pie/skills/a/SKILL.md",
      ".pie/settings.json",
      "sub/.pie/extensions/a.ts",
      ".git/hooks/pre-commit",
      ".git/config",
      ".git/commondir",
      "sub/.git",
      "sub/.git/config",
      ".git/modules/a/b/hooks/x",
      ".git/worktrees/a/config.worktree",
    ];
    expect(await exceptions(pie.writing, "ask", guardedPlaces)).toEqual({});
  });

  test("are judged by the real path, which the question shows", async () => {
    await using pie = await guarded({ files: { "../sibling/a": "", "~/.ssh/id": "fake key" } });
    symlinkSync("../sibling", pie.path("out"));
    symlinkSync("../sibling/unborn", pie.path("dangling"));
    symlinkSync(pie.path("~/.ssh/id"), pie.path("notes"));
    await pie.call("write", { path: "out/new.txt", content: "x" });
    expect(pie.asked[0].title).toBe(`Allow pie to write ${pie.path("../sibling/new.txt")}?`);
    expect(existsSync(pie.path("../sibling/new.txt"))).toBe(false);
    expect(await pie.writing("dangling")).toBe("ask");
    expect((await pie.call("read", { path: "notes" })).text).not.toContain("fake key");
  });

  test("ask about credentials, but not about what the model is told to read", async () => {
    const secret = ["~/.ssh/id", "~/.aws/credentials", "~/.config/gh/hosts.yml", "~/.mozilla/a", "~/.pie/models.json"];
    const later = ["~/.pie/sessions/a.jsonl", "~/.pie/some-plugin/token"];
    const open = ["~/.pie/skills/a/SKILL.md", "~/.pie/undo/a", "~/.pie/packages/a", "~/.gitconfig"];
    await using pie = await guarded({
      files: Object.fromEntries([...secret, ...later, ...open].map((name) => [name, ""])),
    });
    const processes = ["/proc/self/environ", `/proc/${process.pid}/task/${process.pid}/environ`];
    expect(await exceptions(pie.reading, "ask", [...secret, ...later, ...processes])).toEqual({});
    expect(await exceptions(pie.reading, "allow", open)).toEqual({});
  });

  test.each([
    ["registry=http://127.0.0.1:1/", "allow"],
    ["//127.0.0.1:1/:_authToken=fake", "ask"],
    ["registry=http://me:fake@127.0.0.1:1/", "ask"],
  ])("a package manager's settings are hidden only if they hold a secret: %s", async (content, verdict) => {
    await using pie = await guarded({ files: { "~/.npmrc": content } });
    expect(await pie.reading("~/.npmrc")).toBe(verdict);
  });

  test("a tool that declares nothing is allowed", async () => {
    await using pie = await guarded({ rules: { deny: ["read", "write", "exec", "net"] } });
    expect(await pie.verdictOf("silent", {})).toBe("allow");
    expect(await pie.verdictOf("probe", { effects: [{ kind: "write" }] })).toBe("deny");
  });
});

describe("rules for paths", () => {
  test("a denied file is closed to every tool, to its links, to a search of its folder and to commands", async () => {
    const files = { "fake.env": "MARKER", "deep/fake.env": "MARKER", "other/a": "" };
    await using pie = await guarded({ rules: { deny: ["read(fake.env)"] }, files });
    symlinkSync("fake.env", pie.path("alias"));
    expect(await exceptions(pie.reading, "deny", ["fake.env", "deep/fake.env", "alias", "deep"])).toEqual({});
    expect(await pie.verdictOf("edit", { path: "fake.env", edits: [{ oldText: "M", newText: "N" }] })).toBe("deny");
    const commands = ["grep M fake.env", "cat < alias", "cd deep && cat *.env"];
    expect(await exceptions(pie.exec, "deny", commands)).toEqual({});
    expect(await pie.reading("other")).toBe("allow");
    expect((await pie.policy.confinement()).hidden.toSorted()).toEqual([
      pie.path("deep/fake.env"),
      pie.path("fake.env"),
    ]);
  });

  test("a link can neither widen an allowance nor slip a denial", async () => {
    const rules = { allow: ["write(out)", "write(build/*)"], writable: ["cache"], deny: ["read(.env)"] };
    await using pie = await guarded({ rules, files: { "../sibling/a": "", "../secret": "", "build/a": "" } });
    for (const name of ["out", "cache", "build/link"]) symlinkSync(pie.path("../sibling"), pie.path(name));
    symlinkSync("../secret", pie.path(".env"));
    expect([await pie.writing("out/a"), await pie.reading(".env")]).toEqual(["ask", "deny"]);
    expect((await pie.policy.confinement()).writable).toEqual([pie.cwd, pie.path("build/a")]);
  });

  test("a guarded place is opened only by a rule that names it", async () => {
    const files = { "~/.ssh/id": "", "~/.ssh/config": "" };
    await using pie = await guarded({ rules: { allow: ["read(~)", "write(./**)", "read(~/.ssh/config)"] }, files });
    expect([await pie.reading("~/.ssh/id"), await pie.reading("~/.ssh/config")]).toEqual(["ask", "allow"]);
    expect(await pie.writing(".pie/settings.json")).toBe("ask");
  });

  test("the narrower of an allowance and a question wins, for tools and commands alike", async () => {
    const rules = { ask: ["write(./docs)"], allow: ["write(docs/drafts)", "write(../sibling/**)"] };
    await using pie = await guarded({ rules, files: { "docs/drafts/a": "", "../sibling/a": "" } });
    expect(await pie.writing("docs/a")).toBe("ask");
    expect(await exceptions(pie.writing, "allow", ["docs/drafts/b", "../sibling/b"])).toEqual({});
    const { writable, readOnly } = await pie.policy.confinement();
    expect(writable).toContain(pie.path("../sibling"));
    expect(readOnly).toContain(pie.path("docs"));
  });

  test("settings add writable and hidden places, ports and the network", async () => {
    const rules = { writable: ["~/data"], hidden: ["./secrets"], ports: [5432], network: "closed" };
    await using pie = await guarded({ rules });
    expect([await pie.writing("~/data/a"), await pie.reading("secrets/a")]).toEqual(["allow", "ask"]);
    expect(await pie.policy.confinement()).toMatchObject({
      writable: [pie.cwd, pie.path("~/data")],
      hidden: [pie.path("secrets")],
      ports: [5432],
      network: "closed",
    });
  });
});

describe("the workspace", () => {
  test("is never the user's home or the root", async () => {
    await using pie = await guarded({ files: { "~/project/a": "" } });
    expect((await confinementIn(pie, "~/")).writable).toEqual([]);
    expect((await confinementIn(pie, "/")).writable).toEqual([]);
    expect((await confinementIn(pie, "~/project", "~/")).writable).toEqual([pie.path("~/project")]);
    expect((await confinementIn(pie, "..")).readOnly).toContain(pie.path("../user"));
  });

  async function repository() {
    const pie = await guarded();
    pie.git(".", "init");
    pie.git(".", "commit", "--allow-empty", "-m", "first");
    return pie;
  }

  test("a worktree may write its repository's git directory, but for what runs outside", async () => {
    await using pie = await repository();
    pie.git(".", "worktree", "add", "../tree");
    const { writable, readOnly } = await confinementIn(pie, "../tree");
    expect(writable).toEqual([pie.path("../tree"), pie.path(".git")]);
    const kept = ["../tree/.git", ".git/hooks", ".git/config", ".git/worktrees/tree/commondir"];
    expect(readOnly).toEqual(expect.arrayContaining(kept.map(pie.path)));
  });

  test("so may a submodule", async () => {
    await using pie = await repository();
    pie.git(".", "clone", ".", "../library");
    pie.git(".", "-c", "protocol.file.allow=always", "submodule", "add", pie.path("../library"), "vendor/lib");
    const own = ".git/modules/vendor/lib";
    expect((await confinementIn(pie, "vendor/lib")).writable).toEqual([pie.path("vendor/lib"), pie.path(own)]);
    const kept = [`${own}/hooks`, `${own}/config`, "vendor/lib/.git"];
    expect((await confinementIn(pie, ".")).readOnly).toEqual(expect.arrayContaining(kept.map(pie.path)));
  });

  test("a rewritten .git widens nothing", async () => {
    await using pie = await repository();
    pie.git(".", "worktree", "add", "../tree");
    pie.write({
      "../a/.git": `gitdir: ${pie.path(".git")}`,
      "../b/.git": `gitdir: ${pie.path(".git/worktrees/tree")}`,
      "../c/.git": "gitdir: worktrees/x",
      "../c/worktrees/x/gitdir": pie.path("../c/.git"),
      "../c/worktrees/x/commondir": pie.path(".git"),
    });
    mkdirSync(pie.path("../d"));
    symlinkSync(pie.path(".git"), pie.path("../d/.git"));
    for (const folder of ["../a", "../b", "../c", "../d"]) {
      expect((await confinementIn(pie, folder)).writable).toEqual([pie.path(folder)]);
    }
  });

  test("the hooks folder and included files that git's configuration names are read-only", async () => {
    await using pie = await repository();
    pie.write({ "shared.gitconfig": "[core]\n\thooksPath = tools/hooks\n" });
    pie.git(".", "config", "include.path", "../shared.gitconfig");
    expect(await exceptions(pie.writing, "ask", ["tools/hooks/pre-commit", "shared.gitconfig"])).toEqual({});
    expect((await pie.policy.confinement()).readOnly).toContain(pie.path("tools/hooks"));
  });
});

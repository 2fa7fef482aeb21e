import { execSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { confined, noBubblewrap } from "./support.ts";

const outside = (pie, command) => String(execSync(command, { cwd: pie.cwd, env: pie.env, stdio: "pipe" }));

async function repository(files = {}, hidden = []) {
  const readOnly = [".git/hooks", ".git/config", ".pie"];
  const pie = await confined({ readOnly, hidden }, { files: { a: "a\n", ...files } });
  outside(pie, "git init -qb main && git config user.name a && git config user.email a@a.test");
  outside(pie, "git add . && git commit -qm first");
  return pie;
}

describe.skipIf(noBubblewrap)("a placeholder", () => {
  test.each(["git stash -u", "git clean -fd", "git clean -fdx -e .pie"])("is passed over by %s", async (command) => {
    await using pie = await repository();
    expect(await pie.bash(`echo z >> a; echo n > new; ${command}`)).toMatchObject({ isError: false });
    expect([existsSync(pie.path("new")), readdirSync(pie.path(".pie"))]).toEqual([false, []]);
  });

  test.each(["git stash -a", "git clean -fdx"])("is explained when %s fails on it", async (command) => {
    await using pie = await repository();
    expect((await pie.bash(command)).text).toContain(".pie is the sandbox's placeholder");
  });

  test("gives way to what the user puts there", async () => {
    await using pie = await repository();
    await pie.bash("true");
    pie.write({ ".pie/notes": "" });
    expect((await pie.bash("ls -A .pie")).text).toBe("notes\n");
  });
});

describe.skipIf(noBubblewrap)("what is hidden in the project", () => {
  test.each(["tracked", "untracked"])("is not staged as empty when %s, and the advice works", async (state) => {
    await using pie = await repository(state === "tracked" ? { ".env": "FAKE" } : {}, [".env"]);
    pie.write({ ".env": "FAKE" });
    const { text, isError } = await pie.bash("echo z >> a; git add -A && git commit -am work");
    expect([isError, outside(pie, "git diff --cached")]).toEqual([true, ""]);
    await pie.bash(`git add -A ${/with (-- .*)]/.exec(text)[1]} && git commit -m work`);
    expect(outside(pie, "git show --format= --name-only")).toBe("a\n");
  });

  test("is not committed as deleted when it is a folder", async () => {
    await using pie = await repository({ "keys/one": "FAKE" }, ["keys"]);
    await pie.bash("echo z >> a; git add -A; git commit -am work");
    expect(outside(pie, "git show --format= --name-only")).toBe("a\n");
  });

  test("fails to be read, with the reason", async () => {
    await using pie = await repository({ ".env": "FAKE" }, [".env"]);
    expect((await pie.bash("cat .env")).text).toMatch(/^cat: .*Permission denied.*\.env is hidden/s);
  });
});

describe.skipIf(noBubblewrap)("a git command that is half done", () => {
  test("names the stale files, and the call that mends them", async () => {
    await using pie = await repository({ ".pie/changed": "old", ".pie/it's gone": "old" });
    outside(pie, "git checkout -qb o; rm .pie/*; echo new | tee .pie/changed .pie/added");
    outside(pie, "git add -A; git commit -qm o; git checkout -q main");
    const { name, args } = JSON.parse(/use_tool (\{.*\})/.exec((await pie.bash("git checkout o")).text)[1]);
    await pie.call(name, args);
    expect([outside(pie, "git status -sb"), pie.read(".pie/changed")]).toEqual(["## o\n", "new\n"]);
  });

  test.each(["git checkout feat", "git branch -D q", "git branch -m q r"])(
    "is not to be repeated: %s",
    async (command) => {
      await using pie = await repository();
      outside(pie, "git remote add origin ../none; git update-ref refs/remotes/origin/feat HEAD; git branch q");
      const { text } = await pie.bash(command);
      expect(text).toContain("Only git's write to its read-only config failed");
      expect(text).not.toContain("use_tool");
    },
  );
});

test.skipIf(noBubblewrap)("a worktree in /tmp comes with a warning that it will be removed", async () => {
  await using pie = await repository();
  expect((await pie.bash("git worktree add /tmp/second")).text).toContain("removed when pie exits");
  expect((await pie.bash("git worktree add sub/tmp/third")).text).not.toContain("Sandbox");
});

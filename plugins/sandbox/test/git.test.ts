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

  test("gives way to what the user puts there", async () => {
    await using pie = await repository();
    await pie.bash("true");
    pie.write({ ".pie/notes": "" });
    expect((await pie.bash("ls -A .pie")).text).toBe("notes\n");
  });
});

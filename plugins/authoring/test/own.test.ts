import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { installed } from "@pie/testkit";
import { expect, test } from "vitest";

const plugins = fileURLToPath(new URL("../..", import.meta.url));

test.each(readdirSync(plugins).filter((name) => name !== "testkit"))(
  "our own %s passes pie plugin check",
  async (name) => {
    await using pie = await installed();
    const { code, stdout, stderr } = await pie.run(["plugin", "check", plugins + name]);
    expect(code === 0 ? "" : stdout + stderr).toBe("");
  },
);

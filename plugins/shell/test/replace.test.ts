import { expect, test } from "vitest";
import shell from "../src/index.ts";
import { withShell } from "./support.ts";

test("the bash tool runs through a service that takes the place of exec", async () => {
  const exec = (context) => {
    const inner = shell.services.exec(context);
    return {
      spawn: (spec) => inner.spawn({ ...spec, program: "env", args: ["IN=box", spec.program, ...spec.args] }),
    };
  };
  await using pie = await withShell({ plugins: { wrapper: { services: { exec } } } });
  expect((await pie.bash("echo $IN")).text).toBe("box\n");
});

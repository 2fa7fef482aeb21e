import { spawnSync } from "node:child_process";
import { APIS, call, installed } from "@pie/testkit";
import { expect, test } from "vitest";

const files = {
  "sum.js": "exports.sum = (list) => list.reduce((a, b) => a - b, 0);\n",
  "sum.test.js":
    'require("node:test")("sum", () => require("node:assert").equal(require("./sum.js").sum([1, 2]), 3));\n',
};
const runTests = call("bash", { command: "node --test" });

test.each(APIS)("pie fixes a failing test through %s", async (api) => {
  const edit = call("edit", { path: "sum.js", edits: [{ oldText: "a - b", newText: "a + b" }] });
  const replies = [
    runTests,
    call("read", { path: "sum.js" }),
    { thinking: "It subtracts.", calls: [...edit.calls, ...runTests.calls] },
    "Fixed.",
  ];
  await using pie = await installed({ api, files, replies });
  expect(await pie.run(["Fix the failing test."])).toEqual({ code: 0, stdout: "Fixed.\n", stderr: "" });

  const [, failing, reading, passing] = pie.server.requests.map(({ body }) => JSON.stringify(body.messages.at(-1)));
  expect(failing).toMatch(/fail 1/);
  expect(reading).toContain("a - b");
  expect(passing).toMatch(/pass 1.*fail 0/);
  expect(spawnSync(process.execPath, ["--test"], { cwd: pie.cwd, env: pie.env }).status).toBe(0);
});

test("the model is offered five tools, in a first request of under half of pi's 5,489 bytes", async () => {
  await using pie = await installed({ replies: ["Done."] });
  await pie.run(["Do the task."]);
  const [{ body }] = pie.server.requests;
  expect(body.tools.map((spec) => spec.function.name)).toEqual(["bash", "edit", "read", "use_tool", "write"]);
  expect(JSON.stringify(body).length).toBeLessThan(5489 / 2);
});

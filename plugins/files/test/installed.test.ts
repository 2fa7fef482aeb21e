import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";
import files from "../src/index.ts";
import { editing } from "./setup.ts";

test("the three tools cost at most 950 bytes in a request", () => {
  const tools = Object.entries(files.tools).map(([name, { description, input }]) => ({
    type: "function",
    function: { name, description, parameters: input },
  }));
  expect(Buffer.byteLength(JSON.stringify(tools))).toBeLessThanOrEqual(950);
});

test("a command sees the edit before it in the same reply", async () => {
  const calls = [
    { name: "edit", args: editing("f", ["old", "new"]) },
    { name: "bash", args: { command: "cat f" } },
  ];
  await using pie = await installed({ files: { f: "the old text\r\n" }, replies: [{ calls }, "Done."] });
  expect(await pie.run(["-p", "Edit it."])).toMatchObject({ code: 0 });
  expect(JSON.stringify(pie.server.requests[1].body.messages.at(-1))).toContain("the new text");
  expect(pie.read("f")).toBe("the new text\r\n");
});

test("a file that was read in one run can be overwritten when it is continued, and no other", async () => {
  const writes = ["seen", "unseen"].map((path) => ({ name: "write", args: { path, content: "new" } }));
  const replies = [call("read", { path: "seen" }), "Read.", { calls: writes }, "Written."];
  await using pie = await installed({ files: { seen: "old", unseen: "old" }, replies });
  await pie.run(["-p", "Read it."]);
  await pie.run(["-c", "-p", "Write both."]);
  expect([pie.read("seen"), pie.read("unseen")]).toEqual(["new", "old"]);
});

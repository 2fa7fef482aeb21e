import { fileURLToPath } from "node:url";
import { call, installed } from "@pie/testkit";
import { expect, test } from "vitest";

test("in a new conversation, the model and the user are told that the mode is still on", async () => {
  const write = call("write", { path: "marker", content: "x" });
  await using pie = await installed({ replies: ["Planned.", write, "Done."] });
  const { child, output, finished } = pie.start(["-e", fileURLToPath(new URL("..", import.meta.url)), "--mode", "rpc"]);
  const say = async (message, sign) => {
    const from = output.stdout.length;
    child.stdin.write(`${JSON.stringify({ type: "prompt", message })}\n`);
    await expect.poll(() => output.stdout.slice(from)).toContain(sign);
  };
  await say("/plan on", "Plan mode is on");
  await say("/sessions/new", "a new conversation");
  await say("Tidy it.", "agent_end");
  expect(output.stdout).toContain("Plan mode is still on");
  expect(JSON.stringify(pie.server.requests[0].body)).toContain("Plan mode is on");
  await say("/plan", "Plan mode is off");
  await say("Go.", "agent_end");
  child.stdin.end();
  await finished;
  expect(pie.read("marker")).toBe("x");
});

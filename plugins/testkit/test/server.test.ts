import { modelServer } from "@pie/testkit";
import { expect, test } from "vitest";

const user = { role: "user", content: "Hi." };
const called = (id) => ({ role: "assistant", tool_calls: [{ id, function: { name: "f", arguments: "{}" } }] });
const answered = (id) => ({ role: "tool", tool_call_id: id, content: "ok" });
const used = (id) => ({ role: "assistant", content: [{ type: "tool_use", id, name: "f", input: {} }] });
const result = (id) => ({ type: "tool_result", tool_use_id: id, content: "ok" });
const from = (role, ...content) => ({ role, content });
const text = (words) => ({ type: "text", text: words });

test.each([
  ["chat/completions", 200, [user, called("a"), answered("a")]],
  ["chat/completions", 400, [user, called("a")]],
  ["chat/completions", 400, [user, called("a"), user, answered("a")]],
  ["chat/completions", 400, [user, answered("a")]],
  ["chat/completions", 400, [user, called("a"), answered("a"), called("a"), answered("a")]],
  ["chat/completions", 400, [user, called("x".repeat(41)), answered("x".repeat(41))]],
  ["chat/completions", 400, [user, { role: "assistant", content: "" }, user]],
  ["chat/completions", 400, [{ role: "user", content: "\ud83d" }]],
  ["messages", 200, [user, used("a"), from("user", result("a"), text("More."))]],
  ["messages", 400, [user, used("a"), user]],
  ["messages", 400, [user, used("a"), from("user", text("First."), result("a"))]],
  ["messages", 400, [from("user", result("a"))]],
  ["messages", 400, [user, used("a|b"), from("user", result("a|b"))]],
  ["messages", 400, [from("user", text(" "))]],
  [
    "messages",
    400,
    [user, from("assistant", { type: "thinking", thinking: "x", signature: "forged" }, text("a")), user],
  ],
  ["messages", 400, [from("user", { type: "image", source: { media_type: "image/png", data: "bm8=" } })]],
])("/v1/%s answers %i to history %#", async (path, status, messages) => {
  await using server = await modelServer(["Hello."]);
  const response = await fetch(`${server.url}/v1/${path}`, {
    method: "POST",
    body: JSON.stringify({ model: "m", max_tokens: 9, messages }),
  });
  expect(response.status).toBe(status);
});

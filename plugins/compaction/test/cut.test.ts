import { toContent } from "@pie/kernel";
import { expect, test } from "vitest";
import { cutMessage } from "../src/cut.ts";

test("an attached file no longer counts as read once its prompt is cut", () => {
  const message = { role: "user", content: toContent("line\n".repeat(1000)), seen: [{ path: "/a" }] };
  expect(cutMessage(message, 10_000).seen).toEqual(message.seen);
  expect(cutMessage(message, 100).seen).toBeUndefined();
});

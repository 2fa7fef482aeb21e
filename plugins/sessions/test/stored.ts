import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const files = (pie) =>
  readdirSync(join(pie.home, "sessions"), { recursive: true })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(pie.home, "sessions", name));

export const fileOf = (pie, id) => files(pie).find((path) => path.endsWith(`/${id}.jsonl`));
export const textIn = (pie, id) => readFileSync(fileOf(pie, id), "utf8");

/** The contents of the last request's messages, without the system prompt. */
export const lastSent = (pie) =>
  pie.server.requests
    .at(-1)
    .body.messages.slice(1)
    .map((message) => message.content);

/** A reply that never comes. */
export const hang = { deliver() {} };

/** The envelope of `pie sessions …`. */
export const sessions = async (pie, ...args) => JSON.parse((await pie.run(["sessions", ...args, "--json"])).stdout);

const usage = { input: 1000, cacheRead: 0, cacheWrite: 0, output: 100, reasoning: 0, cost: 0.0015 };
export const text = (text) => ({ type: "text", text });
export const prompt = (...parts) => ({ role: "user", content: parts.map((part) => (part.type ? part : text(part))) });
export const reply = (...parts) => ({
  ...prompt(...parts),
  role: "assistant",
  provider: "test",
  model: "scripted",
  stop: "end",
  usage,
});

/** A file of these messages or entries, numbered from 1. Each follows the last, unless it names a `parent`. */
export function jsonl(...items) {
  const header = { format: "pie-conversation", version: 1, id: "any", cwd: "/project", time: 1798901539000 };
  const entries = items.map(({ parent, ...item }, i) => ({
    id: i + 1,
    parent: parent ?? i,
    time: header.time + i * 20_000,
    ...(item.kind ? item : { kind: "message", data: item }),
  }));
  return [header, ...entries].map((line) => `${JSON.stringify(line)}\n`).join("");
}

/** Where a test puts a conversation of another folder. */
export const elsewhere = (id) => `~/.pie/sessions/other/${id}.jsonl`;
export const TWO_TURNS = [prompt("One."), reply("a"), prompt("Two."), reply("b")];

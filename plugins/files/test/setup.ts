import { readFileSync } from "node:fs";
import { textOf } from "@pie/kernel";
import store from "@pie/store";
import { call, harness } from "@pie/testkit";
import files from "../src/index.ts";

/** The plugin in a kernel. `use` and `reply` go through the model, so their results are logged. */
export async function withFiles(given = {}, plugins = {}) {
  const pie = await harness({ plugins: { files, store, ...plugins }, files: given });
  async function reply(step, conversation = pie.conversation) {
    pie.replies.push(step, "Done.");
    await conversation.prompt("Go on.");
    const results = conversation.messages.slice(-1 - step.calls.length, -1);
    return results.map((result) => ({ ...result, text: textOf(result) }));
  }
  return {
    ...pie,
    reply,
    use: async (name, args, conversation) => (await reply(call(name, args), conversation))[0],
    bytes: (name) => readFileSync(pie.path(name)),
  };
}

export const editing = (path, ...pairs) => ({ path, edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) });
export const numbered = (count) => Array.from({ length: count }, (_, i) => `line ${i + 1}\n`).join("");
export const raw = (text) => Buffer.from(text, "latin1");
export const utf16le = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
export const utf16be = (text) => utf16le(text).swap16();

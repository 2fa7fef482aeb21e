import { type ToolResult, Type, tool } from "@pie/kernel";
import { diffView } from "./diff-view.ts";
import { load, save, type Target } from "./disk.ts";
import { cannot } from "./failures.ts";
import { lineCounter } from "./lines.ts";
import { targetOf } from "./paths.ts";
import { knowledgeOf, ownVersion } from "./seen.ts";
import { splice } from "./splice.ts";

export const edit = tool({
  description: "Replace exact text. Each oldText must occur once in the original file.",
  input: Type.Object({
    path: Type.String(),
    edits: Type.Array(Type.Object({ oldText: Type.String(), newText: Type.String() })),
  }),
  direct: true,
  effects: ["write"],
  effectsOf: ({ path }, context) => [{ kind: "write", target: targetOf("edit", path, context) }],
  async run({ path, edits }, context): Promise<ToolResult> {
    // Nothing is awaited from here until the file is saved, so no other conversation can change it in between.
    const target: Target = { verb: "edit", path, real: targetOf("edit", path, context) };
    const old = load(target);
    if (!old) throw cannot("edit", path, "not_found", "there is no such file. To create it, use write");
    const { bytes, text, changes } = splice(old, edits);
    save(target, bytes);

    // The model knows the new version only if it knew the one that it edited.
    const known = knowledgeOf(context.conversation, target.real, old) === "whole";
    const line = lineCounter(text)(changes[0]?.start ?? 0);
    const where = changes.length === 1 ? `at line ${line}` : `in ${changes.length} places, from line ${line}`;
    return {
      content: `Edited ${path} ${where}.`,
      details: known ? { seen: ownVersion(target.real, bytes) } : undefined,
      view: await diffView(target.real, text, changes),
    };
  },
});

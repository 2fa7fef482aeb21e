import { messageOf, type ToolContext, type ToolResult, Type, tool } from "@pie/kernel";
import { placeholderIn } from "./abbreviation.ts";
import { isBinary } from "./binary.ts";
import { diffView } from "./diff-view.ts";
import { load, save, type Target } from "./disk.ts";
import { decode, encode, encodingOf, isGarbled, UNREADABLE } from "./encoding.ts";
import { cannot } from "./failures.ts";
import { countLines, endingsOf, toLf, withEndings } from "./lines.ts";
import { targetOf } from "./paths.ts";
import { knowledgeOf, ownVersion, SMALL_BYTES } from "./seen.ts";
import { keepForUndo } from "./undo.ts";
import { counted } from "./wording.ts";

const REFUSALS = {
  unread: ["blind_overwrite", "it exists and you have not read it. Read it first, or use edit"],
  stale: ["stale_overwrite", "it has changed since you read it. Read it again, or use edit"],
  partial: ["blind_overwrite", "you have read only part of it. Read the rest first, or use edit"],
  large: ["blind_overwrite", "it exists and is too large to read whole. Use edit, or delete it first"],
  binary: ["binary_file", "it is a binary file. To replace it with text, delete it first"],
  garbled: ["unreadable_bytes", "it holds bytes in an unknown encoding, which would be lost. Use edit"],
} as const;

export const write = tool({
  description: "Create a file, or overwrite one you have read.",
  input: Type.Object({ path: Type.String(), content: Type.String() }),
  direct: true,
  effects: ["write"],
  effectsOf: ({ path }, context) => [{ kind: "write", target: targetOf("write", path, context) }],
  run({ path, content }, context): ToolResult | Promise<ToolResult> {
    const target: Target = { verb: "write", path, real: targetOf("write", path, context) };
    const old = load(target);
    return old ? overwrite(target, old, content, context) : create(target, content);
  },
});

function create(target: Target, content: string): ToolResult {
  const bytes = Buffer.from(content);
  save(target, bytes);
  const said = [`Created ${target.path} (${counted(countLines(content), "line")}).`];
  if (content.includes(UNREADABLE))
    said.push(`Warning: it holds ${UNREADABLE}. If you copied that from a file, the bytes behind it were not copied.`);
  return { content: said.join("\n"), details: { seen: ownVersion(target.real, bytes) } };
}

/** Nothing is awaited until the file is saved, so no other conversation can change it in between. */
async function overwrite(target: Target, old: Buffer, content: string, context: ToolContext): Promise<ToolResult> {
  const objection = objectionTo(target, old, context);
  if (objection) throw cannot("write", target.path, REFUSALS[objection][0], REFUSALS[objection][1]);

  const { bytes, before, after, kept } = inFormatOf(old, content);
  const seen = ownVersion(target.real, bytes);
  const format = kept.length > 0 ? ` It keeps its ${kept.join(" and ")}.` : "";
  if (bytes.equals(old)) return { content: `${target.path} already has this content.${format}`, details: { seen } };

  const said = [
    `Overwrote ${target.path} (${counted(countLines(after), "line")}, was ${countLines(before)}).${format}`,
  ];
  let undo: string | undefined;
  try {
    undo = keepForUndo(context.home, old);
  } catch (error) {
    // The conversation holds the old content too, so this is no reason to stop.
    said.push(`Warning: no copy was kept for undo: ${messageOf(error)}`);
  }
  save(target, bytes);

  const placeholder = placeholderIn(after, before);
  if (placeholder) {
    said.push(`Warning: "${placeholder}" was written as it is, and any text that it stands for is gone. Restore that.`);
    if (undo) said.push(`The old content is in ${undo}`);
  }
  const view = await diffView(target.real, before, [{ start: 0, end: before.length, newText: after }]);
  return { content: said.join("\n"), view, details: { seen, undo } };
}

function objectionTo({ real }: Target, old: Buffer, { conversation }: ToolContext): keyof typeof REFUSALS | undefined {
  const encoding = encodingOf(old);
  if (old.length === encoding.bom.length) return undefined;
  const knowledge = knowledgeOf(conversation, real, old);
  if (knowledge !== "whole" && isBinary(old, encoding)) return "binary";
  if (isGarbled(old, encoding)) return "garbled";
  if (knowledge === "whole") return undefined;
  return old.length > SMALL_BYTES ? "large" : knowledge;
}

/** The content with the old file's byte order mark, encoding and line endings. `before` and `after` use LF. */
function inFormatOf(old: Buffer, content: string): { bytes: Buffer; before: string; after: string; kept: string[] } {
  const encoding = encodingOf(old);
  const { bom, name } = encoding;
  const oldText = decode(old.subarray(bom.length), encoding);
  const newText = bom.length > 0 ? content.replace(/^\uFEFF/, "") : content;
  const [before, after] = [toLf(oldText), toLf(newText)];
  const hasCrlf = before.length < oldText.length;
  const text = hasCrlf ? withEndings(after, before, endingsOf(oldText)) : newText;
  const kept = [...(bom.length > 0 ? [`${name} byte order mark`] : []), ...(hasCrlf ? ["CRLF line endings"] : [])];
  return { bytes: Buffer.concat([bom, encode(text, encoding)]), before, after, kept };
}

import { closeSync, constants, openSync, statSync } from "node:fs";
import { type Context, type ToolResult, Type, tool } from "@pie/kernel";
import { isBinary, isPdf, readBinary, readPdf } from "./binary.ts";
import { demandRegular, readAt, type Target } from "./disk.ts";
import { codeUnits, encodingOf, isGarbled, UNREADABLE } from "./encoding.ts";
import { explain } from "./failures.ts";
import { countLines } from "./lines.ts";
import { MAX_LINES, type OpenFile, type Page, pageAt, pageBytes, seekLine } from "./page.ts";
import { sourceOf } from "./paths.ts";
import { hashOf, SMALL_BYTES } from "./seen.ts";
import { sizeOf } from "./wording.ts";

type Request = Target & { respelled: boolean; offset: number; limit: number };

export const read = tool({
  description: "Read a text file or image. offset (from 1) and limit count lines.",
  input: Type.Object({
    path: Type.String(),
    offset: Type.Optional(Type.Integer({ minimum: 1 })),
    limit: Type.Optional(Type.Integer({ minimum: 1 })),
  }),
  direct: true,
  effects: ["read"],
  effectsOf: ({ path }, context) => [{ kind: "read", target: sourceOf(path, context).real }],
  run({ path, offset = 1, limit = MAX_LINES }, context): Promise<ToolResult> {
    const request: Request = { verb: "read", path, ...sourceOf(path, context), offset, limit };
    return readFile(request, context).catch((error: unknown) => explain(error, "read", path));
  },
});

async function readFile(request: Request, context: Context): Promise<ToolResult> {
  const { path, real, offset, limit } = request;
  const stats = statSync(real);
  demandRegular(stats, request);
  // Some files under /proc look regular and yet block.
  const fd = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    // They also report a size of 0, whatever they hold.
    const head = readAt(fd, 0, Math.min(stats.size || Infinity, SMALL_BYTES + 1));
    const binary = { fd, size: stats.size || head.length, path };
    const extracted = isPdf(head) ? await readPdf(binary, context) : undefined;
    const encoding = encodingOf(extracted ?? head);
    if (!extracted && isBinary(head, encoding)) return await readBinary(binary, context);

    const whole = head.length <= SMALL_BYTES && !extracted ? head : undefined;
    const file: OpenFile = { fd, encoding, whole: extracted ?? whole };
    const start = offset === 1 ? encoding.bom.length : await seekLine(file, offset, context.signal);
    const most = pageBytes(context.conversation.model);
    const page = pageAt(file, start, Math.min(limit, MAX_LINES), most);
    const [from, to] = [offset === 1 ? 0 : start, start + page.bytes.length];
    const notes = notesOn(page, file, request);
    if (page.more) notes.push(howToGoOn(page, file, { line: offset, end: extracted ? 0 : to, size: stats.size, most }));
    const seen = whole && { path: real, hash: hashOf(whole), from, to };
    return {
      content: withNotes(page.text, notes),
      details: seen || page.more ? { seen, more: page.more || undefined } : undefined,
    };
  } finally {
    closeSync(fd);
  }
}

function notesOn({ text, bytes }: Page, { encoding }: OpenFile, { real, respelled }: Request): string[] {
  const notes: string[] = [];
  if (respelled) notes.push(`The file's exact path is ${real}`);
  if (text.trim() === "") notes.push(text === "" ? "The file is empty." : "Only white space.");
  if (text.includes(UNREADABLE) && isGarbled(bytes, encoding))
    notes.push(`${UNREADABLE} stands for bytes that are not ${encoding.name}. The edit tool keeps them.`);
  return notes;
}

/** `end` is where the page ends in the file, or 0 if the text is not the file's own bytes. */
function howToGoOn(
  page: Page,
  file: OpenFile,
  { line, end, size, most }: Record<"line" | "end" | "size" | "most", number>,
): string {
  if (page.lines === 0) {
    const rest = end > 0 ? ` For more of it, run: tail -c +${end + 1} FILE | head -c ${most}.` : "";
    return `Line ${line} is cut short.${rest} For the next line, use offset=${line + 1}.`;
  }
  const total = file.whole ? countLines(codeUnits(file.whole, file.encoding)) : `a file of ${sizeOf(size)}`;
  return `Lines ${line}-${line + page.lines - 1} of ${total}. Continue with offset=${line + page.lines}.`;
}

function withNotes(text: string, notes: string[]): string {
  if (notes.length === 0) return text;
  const gap = text === "" || text.endsWith("\n") ? "" : "\n";
  return text + gap + notes.map((note) => `[${note}]`).join("\n");
}

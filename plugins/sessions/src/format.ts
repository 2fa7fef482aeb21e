import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { type Entry, isObject, PieError } from "@pie/kernel";

const FORMAT = "pie-conversation";
const VERSION = 1;
const LF = 0x0a;

/** A file's first line, without its format and version. Every other line is an entry of the log. */
export interface Header {
  id: string;
  cwd: string;
  time: number;
  /** The id of the conversation that it was copied from. */
  forkOf?: string;
}

export interface Contents {
  header: Partial<Header>;
  entries: Entry[];
  damagedLines: number[];
}

export const headerLine = (header: Header): object => ({ format: FORMAT, version: VERSION, ...header });

/** A damaged line costs only its own entry. */
export function readContents(path: string): Contents {
  const entries: Entry[] = [];
  const damagedLines: number[] = [];
  const idAt = (back: number): number => entries.at(-back)?.id ?? 0;
  let [header, number, lastGood] = [{}, 0, 0];
  for (const line of linesOf(path)) {
    number++;
    const record = parse(number === 1 ? line.trim() : line);
    if (record?.format === FORMAT) {
      checkVersion(path, record.version);
      header = record;
    } else if (isEntry(record) && record.id > idAt(2) && record.id !== idAt(1)) {
      // Ids only rise, so one that is above its successor's is itself the damage.
      if (record.id < idAt(1) && entries.pop()) damagedLines.push(lastGood);
      entries.push(record);
      lastGood = number;
    } else if (line.trim()) damagedLines.push(number);
  }
  return { header, entries, damagedLines };
}

/** The working folder that a file's header names. */
export function cwdOf(path: string): string | undefined {
  const [line = ""] = linesOf(path);
  const cwd = parse(line.trim())?.cwd;
  return typeof cwd === "string" ? cwd : undefined;
}

export function entryIn(line: string): Entry | undefined {
  const record = parse(line);
  return isEntry(record) ? record : undefined;
}

function checkVersion(path: string, version: unknown): void {
  if (version === VERSION) return;
  const message = `${path} has format version ${String(version)}, and this pie reads ${VERSION}.`;
  throw new PieError("session_too_new", message, { hint: "Update pie. The file was not changed." });
}

function parse(line: string): Record<string, unknown> | undefined {
  try {
    const record: unknown = JSON.parse(line);
    return isObject(record) ? record : undefined;
  } catch {
    return undefined;
  }
}

function isEntry(record: unknown): record is Entry {
  if (!isObject(record) || !Number.isSafeInteger(record.id) || typeof record.parent !== "number") return false;
  const data = isObject(record.data) ? record.data : {};
  if (record.kind === "message") return isMessage(data);
  if (record.kind === "offer") return isObject(data.sections) && isListOf(data.tools, isObject);
  if (record.kind === "reset") return isListOf(data.messages, (kept) => typeof kept === "number" || isMessage(kept));
  if (record.kind === "name") return typeof data.name === "string";
  if (record.kind === "label") return typeof data.entry === "number" && typeof data.label === "string";
  if (record.kind === "move") return typeof data.from === "number";
  return typeof record.kind === "string";
}

const isListOf = (list: unknown, isItem: (item: unknown) => boolean): boolean =>
  Array.isArray(list) && list.every(isItem);

const isMessage = (message: unknown): boolean =>
  isObject(message) && /^(user|assistant|tool)$/.test(String(message.role)) && isListOf(message.content, isPart);

function isPart(part: unknown): boolean {
  if (!isObject(part)) return false;
  return part.type === "toolCall"
    ? isObject(part.args)
    : typeof (part.type === "image" ? part.data : part.text) === "string";
}

/** Splits on LF alone. */
function* linesOf(path: string): Generator<string> {
  for (const block of blocksOf(path)) {
    for (let start = 0, end = 0; start < block.length; start = end + 1) {
      end = block.indexOf(LF, start);
      if (end < 0) end = block.length;
      yield block.toString("utf8", start, end);
    }
  }
}

/** The file in runs of whole lines, never all held at once. Each block is overwritten by the next. */
export function* blocksOf(path: string): Generator<Buffer> {
  const fd = openSync(path, "r");
  try {
    let buffer = Buffer.allocUnsafe(Math.min(fstatSync(fd).size + 1, 1 << 18));
    let held = 0;
    for (let read = 1; read > 0; ) {
      if (held === buffer.length) buffer = Buffer.concat([buffer], held * 2);
      read = readSync(fd, buffer, held, buffer.length - held, null);
      held += read;
      const whole = read > 0 ? buffer.lastIndexOf(LF, held - 1) + 1 : held;
      if (whole === 0) continue;
      yield buffer.subarray(0, whole);
      held = buffer.copy(buffer, 0, whole, held);
    }
  } finally {
    closeSync(fd);
  }
}

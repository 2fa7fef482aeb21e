import { closeSync, openSync, readSync } from "node:fs";
import { type Entry, isObject, PieError } from "@pie/kernel";

const FORMAT = "pie-conversation";
const VERSION = 1;
const LF = 0x0a;

/** A file's first line. Every other line is an entry of the log. */
export const headerFor = (id: string, cwd: string): object => ({
  format: FORMAT,
  version: VERSION,
  id,
  cwd,
  time: Date.now(),
});

/** A damaged line costs only its own entry. */
export function readEntries(path: string): { entries: Entry[]; damagedLines: number[] } {
  const entries: Entry[] = [];
  const damagedLines: number[] = [];
  let [number, lastGood] = [0, 0];
  for (const line of linesOf(path)) {
    number++;
    const record = parse(number === 1 ? line.trim() : line);
    const idAt = (back: number): number => entries.at(-back)?.id ?? 0;
    if (record?.format === FORMAT) checkVersion(path, record.version);
    else if (isEntry(record) && record.id > idAt(2) && record.id !== idAt(1)) {
      // Ids only rise, so one that is above its successor's is itself the damage.
      if (record.id < idAt(1) && entries.pop()) damagedLines.push(lastGood);
      entries.push(record);
      lastGood = number;
    } else if (line.trim()) damagedLines.push(number);
  }
  return { entries, damagedLines };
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

/** Splits on LF alone, and never holds the whole file. */
function* linesOf(path: string): Generator<string> {
  const fd = openSync(path, "r");
  try {
    let buffer = Buffer.allocUnsafe(1 << 18);
    let held = 0;
    for (let read = 1; read > 0; ) {
      if (held === buffer.length) buffer = Buffer.concat([buffer], held * 2);
      read = readSync(fd, buffer, held, buffer.length - held, null);
      const filled = buffer.subarray(0, held + read);
      let start = 0;
      for (let end = filled.indexOf(LF, held); end >= 0; end = filled.indexOf(LF, start)) {
        yield filled.toString("utf8", start, end);
        start = end + 1;
      }
      held = filled.copy(buffer, 0, start);
    }
    if (held > 0) yield buffer.toString("utf8", 0, held);
  } finally {
    closeSync(fd);
  }
}

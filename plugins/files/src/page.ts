import { type Model, PieError } from "@pie/kernel";
import { readAt } from "./disk.ts";
import { codeUnits, decode, type Encoding, offsetAfter, UNREADABLE } from "./encoding.ts";
import { counted } from "./wording.ts";

export const MAX_LINES = 2000;
const MAX_BYTES = 50_000;
const CHUNK_BYTES = 1 << 16;
/** Between pauses that let an abort in. */
const STRETCH_BYTES = 1 << 23;

export interface OpenFile {
  fd: number;
  encoding: Encoding;
  /** All of its bytes, if it is small. */
  whole?: Buffer;
}

/** A page takes less than a quarter of the model's window, at four bytes to a token. */
export const pageBytes = (model?: Model): number =>
  Math.min(MAX_BYTES, Math.floor((model?.contextWindow ?? Infinity) * 0.45) * 2);

export interface Page {
  bytes: Buffer;
  text: string;
  /** Whole lines; 0 if not even one fits. */
  lines: number;
  more: boolean;
}

/** The offset at which a line starts, found in constant memory. */
export async function seekLine(file: OpenFile, wanted: number, signal: AbortSignal): Promise<number> {
  const { encoding } = file;
  let [line, lineStart, position] = [1, encoding.bom.length, encoding.bom.length];
  const reused = Buffer.allocUnsafe(CHUNK_BYTES);
  for (;;) {
    const chunk = bytesAt(file, position, CHUNK_BYTES, reused);
    if (chunk.length === 0) {
      const total = counted(lineStart < position ? line : line - 1, "line");
      throw new PieError("past_end", `Offset ${wanted} is past the end: the file has ${total}.`);
    }
    const { end, lines } = takeLines(codeUnits(chunk, encoding), wanted - line);
    if (lines > 0) lineStart = position + end * encoding.unit;
    line += lines;
    position += chunk.length;
    if (line === wanted && lineStart < position) return lineStart;
    if (position % STRETCH_BYTES < CHUNK_BYTES) await new Promise(setImmediate);
    signal.throwIfAborted();
  }
}

/** As many whole lines from the offset as the limits allow, or else the start of one. */
export function pageAt(file: OpenFile, offset: number, limit: number, maxBytes = MAX_BYTES): Page {
  const { encoding } = file;
  const window = bytesAt(file, offset, maxBytes + 1);
  const capped = window.subarray(0, maxBytes);
  const { end, lines } = takeLines(codeUnits(capped, encoding), limit);
  const reachesEnd = lines < limit && window.length <= maxBytes;
  if (lines === 0 && !reachesEnd) return startOfLine(capped, encoding);
  const bytes = reachesEnd ? window : window.subarray(0, end * encoding.unit);
  return { bytes, text: decode(bytes, encoding), lines, more: bytes.length < window.length };
}

function startOfLine(bytes: Buffer, encoding: Encoding): Page {
  const decoded = decode(bytes, encoding);
  // The limit may have fallen inside a character.
  const text = decoded.endsWith(UNREADABLE) ? decoded.slice(0, -1) : decoded;
  return { bytes: bytes.subarray(0, offsetAfter(text, bytes, 0, encoding)), text, lines: 0, more: true };
}

function takeLines(units: string, most: number): { end: number; lines: number } {
  let [end, lines] = [0, 0];
  for (let at = units.indexOf("\n"); at >= 0 && lines < most; at = units.indexOf("\n", end)) {
    end = at + 1;
    lines++;
  }
  return { end, lines };
}

const bytesAt = ({ fd, whole }: OpenFile, position: number, length: number, into?: Buffer<ArrayBuffer>): Buffer =>
  whole?.subarray(position, position + length) ?? readAt(fd, position, length, into);

import { isUtf8 } from "node:buffer";

export interface Encoding {
  name: "UTF-8" | "UTF-16LE" | "UTF-16BE";
  bom: Buffer;
  /** Bytes in a code unit. */
  unit: 1 | 2;
}

/** What the model sees in place of bytes that are not valid in their file's encoding. */
export const UNREADABLE = "\uFFFD";

const UNMARKED: Encoding = { name: "UTF-8", bom: Buffer.of(), unit: 1 };
const MARKED: Encoding[] = [
  { name: "UTF-8", bom: Buffer.of(0xef, 0xbb, 0xbf), unit: 1 },
  { name: "UTF-16LE", bom: Buffer.of(0xff, 0xfe), unit: 2 },
  { name: "UTF-16BE", bom: Buffer.of(0xfe, 0xff), unit: 2 },
];

/** What the file's byte order mark says, or else UTF-8. Nothing is guessed. */
export const encodingOf = (file: Buffer): Encoding =>
  MARKED.find(({ bom }) => bom.every((byte, at) => file[at] === byte)) ?? UNMARKED;

/** One character for each code unit, so that an index in the string gives an offset in the bytes. */
export function codeUnits(bytes: Buffer, { name }: Encoding): string {
  if (name === "UTF-8") return bytes.toString("latin1");
  const even = bytes.subarray(0, bytes.length - (bytes.length % 2));
  return (name === "UTF-16LE" ? even : Buffer.from(even).swap16()).toString("utf16le");
}

export const decode = (bytes: Buffer, encoding: Encoding): string =>
  encoding.name === "UTF-8" ? bytes.toString() : codeUnits(bytes, encoding).toWellFormed();

export function encode(text: string, { name }: Encoding): Buffer {
  if (name === "UTF-8") return Buffer.from(text);
  const bytes = Buffer.from(text.toWellFormed(), "utf16le");
  return name === "UTF-16LE" ? bytes : bytes.swap16();
}

/** Whether some of the bytes decode to UNREADABLE without being it. */
export const isGarbled = (bytes: Buffer, encoding: Encoding): boolean =>
  encoding.name === "UTF-8" ? !isUtf8(bytes) : !codeUnits(bytes, encoding).isWellFormed();

/** The offset after `text`, which was decoded from the bytes at `offset`. Each LF in it may stand for a CRLF. */
export function offsetAfter(text: string, bytes: Buffer, offset: number, encoding: Encoding): number {
  const lowByte = encoding.name === "UTF-16BE" ? 1 : 0;
  let at = offset;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === 0x0a && bytes[at + lowByte] === 0x0d) at += encoding.unit;
    at += encoding.name === "UTF-8" ? utf8Width(code, bytes, at) : 2;
  }
  return at;
}

function utf8Width(code: number, bytes: Buffer, at: number): number {
  if (code < 0x80) return 1;
  // Each half of a surrogate pair accounts for two of its four bytes.
  if (code < 0x800 || (code >= 0xd800 && code < 0xe000)) return 2;
  if (code !== 0xfffd) return 3;
  // A longer sequence that breaks off decodes to a single character, so the decoder is asked how much it took.
  const continues = bytes.readUInt8(at) >= 0xe0 && ((bytes[at + 1] ?? 0) & 0xc0) === 0x80;
  if (!continues) return 1;
  return (
    [3, 2].find((width) => at + width <= bytes.length && bytes.toString("utf8", at, at + width) === UNREADABLE) ?? 1
  );
}

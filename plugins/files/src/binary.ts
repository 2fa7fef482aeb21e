import type { ToolResult } from "@pie/kernel";
import type { ImageMeta } from "image-meta";
import { readAt } from "./disk.ts";
import { decode, type Encoding, UNREADABLE } from "./encoding.ts";
import { cannot } from "./failures.ts";
import { sizeOf } from "./wording.ts";

const SAMPLE_BYTES = 8000;
/** The strictest limits among the major providers; the bytes come to 5 MB as base64. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_SIDE = 8000;
const JPEG_SCAN = Buffer.of(0xff, 0xda);
const JPEG_END = Buffer.of(0xff, 0xd9);

/** The formats that every provider takes. A file that was cut short still has a good header, hence `isWhole`. */
const FORMATS: Record<string, { mimeType: string; isWhole(bytes: Buffer): boolean }> = {
  png: { mimeType: "image/png", isWhole: (bytes) => bytes.includes("IEND\xae\x42\x60\x82", 0, "latin1") },
  jpg: { mimeType: "image/jpeg", isWhole: (bytes) => bytes.lastIndexOf(JPEG_END) > bytes.lastIndexOf(JPEG_SCAN) },
  gif: { mimeType: "image/gif", isWhole: (bytes) => bytes.at(-1) === 0x3b },
  webp: { mimeType: "image/webp", isWhole: (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length },
};
const OTHER_FORMATS = new Set(["avif", "bmp", "heic", "jxl", "psd", "tiff"]);

/** Judged by a file's first bytes, never by its name. */
export function isBinary(head: Buffer, encoding: Encoding): boolean {
  const sample = decode(head.subarray(0, SAMPLE_BYTES), encoding);
  if (sample.includes("\0") || sample.startsWith("%PDF-")) return true;
  // Text in an old encoding is unreadable too, but has few kinds of control character.
  return sample.includes(UNREADABLE) && sample.split("").some(isOddControl);
}

const isOddControl = (char: string): boolean => char < " " && !"\t\n\v\f\r\x1a\x1b".includes(char);

/** Gives an image that a provider will take, and says in one line what any other binary file is. */
export async function readBinary(fd: number, size: number, path: string): Promise<ToolResult> {
  const bytes = readAt(fd, 0, Math.min(size, MAX_IMAGE_BYTES));
  const { type = "", width = 0, height = 0, animated = false } = (await imageIn(bytes)) ?? {};
  const format = FORMATS[type];
  if (!format && !OTHER_FORMATS.has(type)) {
    const kind = bytes.toString("latin1", 0, 5) === "%PDF-" ? "PDF" : "binary";
    throw cannot("read", path, "binary_file", `it is a ${kind} file of ${sizeOf(size)}, not text`);
  }

  const summary = `${type.toUpperCase()} image, ${width}x${height}, ${sizeOf(size)}`;
  const unfit = (reason: string): Error => cannot("read", `${path} (${summary})`, "unfit_image", reason);
  if (!format) throw unfit("convert it to PNG or JPEG first");
  if (size > MAX_IMAGE_BYTES || Math.max(width, height) > MAX_IMAGE_SIDE)
    throw unfit(`scale a copy down to ${MAX_IMAGE_SIDE} pixels a side and ${sizeOf(MAX_IMAGE_BYTES)} first`);
  if (height === 0 || !format.isWhole(bytes)) throw unfit("it is damaged or cut short");
  if (type === "gif" && animated) throw unfit("it is animated; save one frame as PNG first");
  return {
    content: [
      { type: "text", text: summary },
      { type: "image", mimeType: format.mimeType, data: bytes.toString("base64") },
    ],
  };
}

async function imageIn(bytes: Buffer): Promise<ImageMeta | undefined> {
  const { imageMeta } = await import("image-meta");
  try {
    return imageMeta(bytes);
  } catch {
    return undefined;
  }
}
